"""`symbayes verify`: check written working, line by line."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes.cli.options import assume_option, echo_json, json_option, language_option
from symbayes.messages import InputError, say

if TYPE_CHECKING:
    from symbayes.checker.working.findings import Finding, Working
    from symbayes.cli.layout import Terminal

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
    from symbayes.files.disk import read_text

    if output is not None and output.resolve() == file.resolve():
        raise InputError(say("The report would replace the working. Give it another name.")).at(output)
    try:
        working = verify(read_text(file), assume, language)
    except InputError as error:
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
    click.get_current_context().exit(0 if working else 1)


def _show(working: "Working") -> None:
    from itertools import groupby

    from symbayes.cli.layout import Terminal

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
    joints = [" ", *("  # " if each.verdict == "remark" else " " if each.sign else "; " for each in findings[1:])]
    read = "".join(joint + each.read_as(terminal.language) for joint, each in zip(joints, findings, strict=True))
    click.echo(terminal.text(f"{line:>3} {mark}{read}").rstrip())
    # That a line is only given needs saying where it could be taken for checked.
    unsaid = ("remark",) if verdicts == {"given"} and not is_first else ("remark", "given")
    notes = [each for each in findings if (each.provisos or not each.proved) and each.verdict not in unsaid]
    for note, excerpt in dict.fromkeys((terminal.text(each.message), each.excerpt) for each in notes):
        terminal.paragraphs([note], indent=NOTE_INDENT)
        for row in excerpt.splitlines():  # not wrapped, so that the caret stays under the fault
            click.echo(NOTE_INDENT + row)
