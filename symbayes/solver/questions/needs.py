"""What a question may need of a problem, and the names and models that it then works with."""

from collections.abc import Sequence

from sympy import Expr, S

from symbayes.files.toml import spelling
from symbayes.messages import InputError, say, suggestion
from symbayes.problem.distribution import Distribution
from symbayes.problem.problem import Problem
from symbayes.solver.facts import Facts
from symbayes.solver.samples import sufficient_statistic
from symbayes.solver.solution import Solution
from symbayes.solver.vectors.statistic import scalar_statistic


def no_text(text: str | None) -> None:
    if text is not None:
        raise InputError(say("It takes no text. In a file, set it to true."))


def two_classes(problem: Problem) -> None:
    if len(problem.classes) != 2:
        raise InputError(say("It needs exactly two classes."))


def whole_models(problem: Problem) -> None:
    if problem.kind in ("likelihood", "posterior"):
        raise InputError(say("It needs each class's model, density or pmf."))


def priors_of(solution: Solution) -> tuple[Expr, ...]:
    if solution.priors is None:
        raise InputError(say("It needs a prior for each class."))
    return solution.priors


def index_of(name: str, names: Sequence[str]) -> int:
    """The place of a class or an action, whatever the letter case it is typed in."""
    alike = [index for index, known in enumerate(names) if spelling(known) == spelling(name)]
    if name not in names and len(alike) != 1:
        raise InputError(say("“{name}” is not known here. {mend}", name=name, mend=suggestion(name, names)))
    return names.index(name) if name in names else alike[0]


def summary_laws(problem: Problem) -> tuple[Distribution, ...] | None:
    """The law under each class of one number that holds all that is observed, where a standard one is known."""
    models, samples = [one.model for one in problem.classes], problem.samples or S.One
    if problem.kind == "binary":
        return None
    facts = Facts(problem.assumptions)
    found = (
        scalar_statistic(models, samples, facts) if problem.kind == "vector" else sufficient_statistic(models, samples)
    )
    return None if found is None else found.laws
