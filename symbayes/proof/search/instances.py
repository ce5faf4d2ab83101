"""A fact about all x is used at the arguments that its functions have in the goal."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product

from symbayes.proof import kernel
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.terms import NotProved, Term, body_at, fresh

MAX_INSTANCES = 16
ROUNDS = 2

Place = tuple[object, int]  # a function, and a position among its arguments


def instances_for(context: Context, goal: Term) -> Iterator[Theorem]:
    """Instances that the context does not know yet. It must learn each before it asks for the next."""
    # The main goal, if it has no function in it, is linked to the general facts only through the other facts.
    terms = [goal] if _arguments(goal) or context.busy != {goal} else list(context.facts)
    for _ in range(ROUNDS):
        arguments: dict[Place, dict[Term, None]] = defaultdict(dict)
        for term in terms:
            for place, argument in _arguments(term):
                arguments[place][argument] = None
        for fact in list(context.general):
            choices = [
                dict.fromkeys(t for place in places for t in arguments[place]) for places in _places(fact.conclusion)
            ]
            for points in islice(product(*choices), MAX_INSTANCES):
                if (fact, points) not in context.used:
                    context.used.add((fact, points))
                    with suppress(NotProved):
                        instance = context.settle(at(fact, *points))
                        terms.append(instance.conclusion)
                        yield instance


def at(fact: Theorem, *points: Term) -> Theorem:
    """A general fact at some points. That each is in its range becomes a hypothesis."""
    for point in points:
        fact = kernel.instantiate(fact, point)
        if _has_range(fact.conclusion, point):
            fact = kernel.detach(fact)
    return fact


def _has_range(claim: Term, point: Term) -> bool:
    return claim.op == "implies" and claim.args[0].op == "and" and claim.args[0].args[:1] == (Term("integer", [point]),)


@lru_cache(maxsize=4096)
def _arguments(term: Term) -> tuple[tuple[Place, Term], ...]:
    own = [((term.value, i), arg) for i, arg in enumerate(term.args) if term.op == "apply" and not arg.loose]
    if term.op in ("derivative", "continuous") and not term.loose:
        return _arguments(body_at(term, term.args[1]))
    return tuple(dict.fromkeys((*own, *(each for arg in term.args for each in _arguments(arg)))))


@lru_cache(maxsize=512)
def _places(claim: Term) -> tuple[tuple[Place, ...], ...]:
    """For each variable of a general claim, the places where it stands."""
    names = []
    while claim.op == "forall":
        names.append(fresh())
        claim = body_at(claim, names[-1])
        claim = claim.args[1] if _has_range(claim, names[-1]) else claim
    return tuple(tuple(place for place, argument in _arguments(claim) if argument == name) for name in names)
