"""`symbayes solve`: a problem's rule and results."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from symbayes.cli.options import echo_json, json_option, language_option, set_option
from symbayes.messages import InputError


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--at", "observations", multiple=True, metavar="X", help="Also decide at this observation: 1.5, or 1,2.")
@set_option
@click.option("--steps", is_flag=True, help="Show the checked derivation too.")
@json_option
@language_option
def command(
    file: Path, observations: Sequence[str], values: Mapping[str, str], steps: bool, as_json: bool, language: str
) -> None:
    """Solve a problem."""
    from symbayes.cli.account import print_account
    from symbayes.cli.layout import Terminal, derivation_data
    from symbayes.problem.reader import load
    from symbayes.solver.questions import ask
    from symbayes.solver.solve import solve

    problem = load(file)
    try:
        solution = solve(problem, values)
        answers = ask.answers(solution)
    except InputError as error:
        raise error.at(file) from None
    if as_json:
        data = solution.to_dict(observations, language) | {one.name: one.to_dict(language) for one in answers}
        if steps:
            for entry, case in zip(data.get("cases", [data]), solution.cases or (solution,), strict=True):
                entry["derivation"] = derivation_data(case.derivation, language)
        echo_json(data)
        return
    print_account(terminal := Terminal(language), solution, observations, steps)
    for answer in answers:
        terminal.section(answer.title, answer.lines, answer.derivation if steps else None)
