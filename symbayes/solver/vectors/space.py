"""The observation space of a problem whose classes are vector models."""

from symbayes.problem.problem import Problem
from symbayes.solver.facts import Facts
from symbayes.solver.space import Space
from symbayes.solver.vectors.binary import BinarySpace
from symbayes.solver.vectors.normal import GaussianSpace


def vector_space(problem: Problem, facts: Facts) -> Space:
    return BinarySpace(problem) if problem.kind == "binary" else GaussianSpace(problem, facts.assumptions)
