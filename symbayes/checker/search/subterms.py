"""What a term is made of."""

from collections.abc import Iterator

from symbayes.proof.terms import Term


def variables(*terms: Term) -> list[Term]:
    """The names that take a value at a point, in a fixed order."""
    names = {name for term in terms for name in term.names if not hasattr(name.value, "enclosure")}
    return sorted(names, key=lambda name: (len(name.value.name.partition("_")[2]), name.value.name))


def subterms(*terms: Term) -> Iterator[Term]:
    """Every part of the terms, those inside sums too."""
    for term in terms:
        yield term
        yield from subterms(*term.args)


def has(term: Term, *ops: str) -> bool:
    return term.op in ops or any(has(arg, *ops) for arg in term.args)


def factors(term: Term) -> list[Term]:
    """Terms of which one is zero wherever this one is."""
    if term.op in ("mul", "pow", "abs"):
        return [factor for arg in (term.args if term.op == "mul" else term.args[:1]) for factor in factors(arg)]
    return [term]
