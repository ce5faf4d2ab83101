"""The Mahalanobis distance from one observation to each class's mean."""

from symbayes.messages import InputError, say
from symbayes.problem.matrices import solved
from symbayes.problem.vectors import MultivariateNormal
from symbayes.solver.claims import Claim
from symbayes.solver.explain.vector_boundaries import solves
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.questions.answer import Answer, stated
from symbayes.solver.solution import Solution
from symbayes.solver.vectors.observations import read_vectors
from symbayes.solver.vectors.square_root import square_root
from symbayes.solver.working import equal, weighted_sum


def answer(solution: Solution, text: str | None) -> Answer:
    models = {one.name: one.model for one in solution.problem.classes if isinstance(one.model, MultivariateNormal)}
    if len(models) < len(solution.classes):
        raise InputError(say("It needs a MultivariateNormal model for each class."))
    point = read_vectors(text, solution.problem.changed(samples=None))
    results, lines, claims = {}, [], []
    for name, model in models.items():
        offset, squared = point - model.mean, tidy(model.squared_distance(point))
        scaled = solved(model.cov, offset)
        results[name] = square_root(squared, Facts(solution.assumptions))
        lines.append(
            say("The distance to the mean of “{name}” is {distance}.", name=name, distance=stated(results[name]))
        )
        reason = say(
            "For class “{name}”, the covariance matrix times {vector} is the offset from the mean.",
            name=name,
            vector=scaled,
        )
        claims += [
            Claim(solves(model.cov, scaled, offset), reason),
            Claim(
                equal(weighted_sum(zip(offset, scaled, strict=True)), squared),
                say("That vector's product with the offset is the squared distance."),
            ),
        ]
    title = say("Mahalanobis distances from {point}", point=point)
    return Answer(title, results, tuple(lines), tuple(claims), solution.assumptions)
