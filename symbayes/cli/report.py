"""`symbayes report`: write a derivation report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symbayes.cli.options import language_option, set_option
from symbayes.messages import InputError, say

if TYPE_CHECKING:
    from symbayes.problem.problem import Problem
    from symbayes.render.subjects import Subject

WHOLE_THEORY = "theory"


@click.command("report")
@click.argument("sources", nargs=-1, required=True, metavar="FILE|THEOREM|theory...")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="The file to write: .html, .pdf, .tex or .md. By default, NAME.html in this folder.",
)
@language_option
@set_option
@click.option(
    "--detail",
    type=click.Choice(("brief", "full"), case_sensitive=False),
    default="full",
    help="The results only, or every step as well (the default).",
)
@click.option(
    "--notation",
    type=click.Choice(("classes", "hypotheses"), case_sensitive=False),
    default="classes",
    help="ω₁, ω₂, ε₁ (the default), or H₀, H₁, P_FA.",
)
@click.option("--title", default="", help="A title of your own.")
@click.option("--figures/--no-figures", default=True, help="Draw the figures (the default), or leave them out.")
@click.option("--fragment", is_flag=True, help="Write no preamble or page, so that it can go inside another document.")
@click.option("--template", type=click.Path(path_type=Path), metavar="FILE", help="A Jinja template of your own.")
def command(sources: Sequence[str], output: Path | None, values: Mapping[str, str], **choices: Any) -> None:
    """Write a derivation report.

    It is of a problem file, a theorem by name, or the whole theory. Several make one document.
    """
    from symbayes.render.report import check_target, report

    target = output or Path(f"{'report' if sources[1:] else Path(sources[0]).stem}.html")
    check_target(target, choices["fragment"], choices["template"])
    if any(target.resolve() == Path(source).resolve() for source in sources):
        raise InputError(say("The report would overwrite its own source. Give it another name.")).at(target)
    report(_subjects(sources, values), target, **choices)
    click.echo(say("Wrote {path}", path=target).text(choices["language"]))


def _subjects(sources: Sequence[str], values: Mapping[str, str]) -> "list[Subject]":
    from symbayes.problem.problem import Problem

    read = [(source, each) for source in sources for each in _read(source)]
    # Each value goes to the problems that have such a parameter. One that none has goes to all, which refuse it.
    problems = [each for _, each in read if isinstance(each, Problem)]
    if values and not problems:
        raise InputError(say("--set fixes a parameter of a problem file, and none is given."))
    stray = {name for name in values if not any(_has(problem, name) for problem in problems)}
    return [_solved(each, source, values, stray) if isinstance(each, Problem) else each for source, each in read]


def _read(source: str) -> "list[Problem | Subject]":
    path = Path(source)
    if path.suffix or len(path.parts) > 1 or path.is_file():
        from symbayes.problem.reader import load

        return [load(path)]
    from symbayes.theory.theorems import THEOREMS, prove

    if source.casefold() == WHOLE_THEORY:
        return [prove(name) for name in THEOREMS]
    if path.is_dir() and source not in THEOREMS:
        raise InputError(say("This is a folder. Name the problem files in it.")).at(path)
    return [prove(source)]


def _has(problem: "Problem", name: str) -> bool:
    from symbayes.notation.reader import standard_name

    return any(parameter.name == standard_name(name) for parameter in problem.parameters)


def _solved(problem: "Problem", source: str, values: Mapping[str, str], stray: set[str]) -> "Subject":
    from symbayes.solver.solve import solve

    try:
        return solve(problem, {name: text for name, text in values.items() if name in stray or _has(problem, name)})
    except InputError as error:
        raise error.at(source) from None
