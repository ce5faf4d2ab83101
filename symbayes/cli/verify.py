"""`symbayes verify`: check written working, line by line."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes.cli.options import assume_option, echo_json, json_option, language_option
from symbayes.cli.status import NOT_CORRECT
from symbayes.messages import InputError, say

if TYPE_CHECKING:
    from symbayes.checker.working.findings import Finding, Working
    from symbayes.cli.terminal import Terminal

# A line has the mark of the first of these verdicts that any of its claims has.
MARKS = {"incorrect": "✗", "unreadable": "?", "undecided": "?", "correct": "✓", "given": " ", "remark": "#"}
NOTE_INDENT = " " * 8


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@assume_option
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Also write a report: .html, .pdf, .tex or .md.")
@json_option
@language_option
def command(file: Path, assume: tuple[str, ...], output: Path | None, as_json: bool, language: str) -> None:
    """Check the working in FILE: plain lines, or a LaTeX align block.

    A line that starts with = must equal the line above, and a relation must be equivalent to the line above.
    A line such as "assume sigma > 0" holds for the whole file.
    """
    from symbayes.checker.verify import verify
    from symbayes.files.disk import read_text, refuse_to_overwrite

    if output is not None:
        refuse_to_overwrite(output, [file])
    try:
        working = verify(read_text(file), assume, language)
    except InputError as error:  # one with no line is about --assume, and not about the file
        raise error.at(file) if error.line else error from None
    if not working.findings:
        raise InputError(say("This file has no working in it. Write one formula on each line.")).at(file)
    if output is not None:
        from symbayes.render.report import report

        report(working, output, language)
    if as_json:
        echo_json(working.to_dict())
    else:
        _show(working)
    if not working:
        raise SystemExit(NOT_CORRECT)


def _show(working: "Working") -> None:
    from symbayes.cli.terminal import Terminal

    terminal = Terminal(working.language)
    if working.assumed:
        terminal.paragraphs([say("Assuming {assumptions}.", assumptions=working.assumed)], indent="", hanging=2)
    first = next((finding.line for finding in working.findings if finding.form), None)
    for line, findings in groupby(working.findings, key=lambda finding: finding.line):
        _show_line(terminal, line, list(findings), is_first=line == first)
    terminal.title(working.summary)


def _show_line(terminal: "Terminal", line: int, findings: list["Finding"], is_first: bool) -> None:
    verdicts = {finding.verdict for finding in findings}
    mark = next(mark for verdict, mark in MARKS.items() if verdict in verdicts)
    reading = findings[0].read_as(terminal.language)
    for finding in findings[1:]:
        reading += _separator_before(finding) + finding.read_as(terminal.language)
    click.echo(terminal.text(f"{line:>3} {mark} {reading}").rstrip())
    # That a line is only given needs saying where it could be taken for checked.
    unsaid = ("remark",) if verdicts == {"given"} and not is_first else ("remark", "given")
    notes = [
        finding for finding in findings if (finding.provisos or not finding.proved) and finding.verdict not in unsaid
    ]
    for note, excerpt in dict.fromkeys((terminal.text(finding.message), finding.excerpt) for finding in notes):
        terminal.paragraphs([note], indent=NOTE_INDENT)
        for row in excerpt.splitlines():  # not wrapped, so that the caret stays under the fault
            click.echo(NOTE_INDENT + row)


def _separator_before(finding: "Finding") -> str:
    if finding.verdict == "remark":
        return "  # "
    return " " if finding.sign else "; "
