"""`symbayes prove`: check the theory and show its steps."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes.cli.options import echo_json, json_option, language_option
from symbayes.messages import Message, say

if TYPE_CHECKING:
    from symbayes.proof.derivation import Derivation

NOT_PROVED = 1


@click.command()
@click.argument("names", nargs=-1, metavar="[THEOREM]...")
@click.option(
    "--smt", type=click.Path(path_type=Path), metavar="DIR", help="Write the SMT-LIB obligations into this folder."
)
@json_option
@language_option
def command(names: Sequence[str], smt: Path | None, as_json: bool, language: str) -> None:
    """Check the theory and show its steps.

    With no THEOREM, check them all and list their names. `theory` shows the steps of them all.
    """
    from symbayes.notation.printer import sentence
    from symbayes.theory.theorems import THEOREMS, prove

    chosen = [each for name in names or ["theory"] for each in (THEOREMS if name.casefold() == "theory" else [name])]
    derivations = list({derivation.name: derivation for derivation in map(prove, chosen)}.values())
    notes = [] if smt is None else [_write_obligations(derivations, smt)]
    if as_json:
        echo_json({"theorems": [_data(derivation, language) for derivation in derivations]})
    else:
        if not names:
            notes.append(say("To see a theorem's steps, run: {command}", command="symbayes prove likelihood-ratio"))
        lines = (line for each in derivations for line in (_account if names else _listing)(each, language))
        click.echo("\n".join([*lines, *(sentence(note, language) for note in (_tally(derivations), *notes))]))
    if not all(derivation.proved for derivation in derivations):
        raise SystemExit(NOT_PROVED)


def _mark(proved: bool, language: str) -> str:
    word = say("proved") if proved else say("not proved")
    return click.style(f"[{word.text(language)}]", fg="green" if proved else "red")


def _listing(derivation: "Derivation", language: str) -> Iterator[str]:
    yield f"{_mark(derivation.proved, language)} {derivation.name:<24} {derivation.title.text(language)}"


def _account(derivation: "Derivation", language: str) -> Iterator[str]:
    from symbayes.notation.printer import sentence, to_unicode

    yield click.style(f"{derivation.title.text(language)} ({derivation.name})", bold=True)
    if derivation.summary:
        yield sentence(derivation.summary, language)
    yield ""
    for number, (assumption, meaning) in enumerate(zip(derivation.assumptions, derivation.meanings, strict=True), 1):
        yield f"{f'A{number}.':>4} {sentence(meaning, language) if meaning else ''}"
        yield f"       {to_unicode(assumption, language)}"
    yield ""
    for number, step in enumerate(derivation.steps, 1):
        yield f"{number:>3}. {sentence(step.reason, language)}"
        yield f"       {to_unicode(step.statement, language)}  {_mark(step.proved, language)}"
    yield ""


def _tally(derivations: Sequence["Derivation"]) -> Message:
    steps = [step.proved for derivation in derivations for step in derivation.steps]
    return say("Steps proved by the kernel: {proved} of {steps}.", proved=sum(steps), steps=len(steps))


def _data(derivation: "Derivation", language: str) -> dict[str, object]:
    from symbayes.notation.printer import sentence, to_unicode

    assumptions = [
        {"statement": to_unicode(assumption, language), "meaning": meaning and sentence(meaning, language)}
        for assumption, meaning in zip(derivation.assumptions, derivation.meanings, strict=True)
    ]
    steps = [
        {"statement": to_unicode(s.statement, language), "reason": sentence(s.reason, language), "status": s.status}
        for s in derivation.steps
    ]
    return {
        "name": derivation.name,
        "title": derivation.title.text(language),
        "summary": derivation.summary and sentence(derivation.summary, language),
        "assumptions": assumptions,
        "steps": steps,
        "conclusion": steps[-1]["statement"],
        "proved": derivation.proved,
    }


def _write_obligations(derivations: Sequence["Derivation"], folder: Path) -> Message:
    from symbayes.files.disk import write_whole
    from symbayes.proof.obligations import obligations

    files = {name: text for derivation in derivations for name, text in obligations(derivation).items()}
    for name, text in files.items():
        write_whole(folder / name, text)
    return say("Wrote {count} obligations to {folder}. Each must be unsat.", count=len(files), folder=folder)
