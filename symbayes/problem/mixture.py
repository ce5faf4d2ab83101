"""A weighted sum of distributions of one kind."""

from dataclasses import dataclass

from sympy import Expr

from symbayes.messages import say
from symbayes.problem.distribution import Distribution, Kind
from symbayes.problem.requirements import Requirement, probability, sum_to_one


@dataclass(frozen=True)
class Mixture(Distribution):
    parts: tuple[tuple[Expr, Distribution], ...]

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return self.parts[0][1].kind

    @property
    def dimension(self) -> int:
        return self.parts[0][1].dimension

    @property
    def components(self) -> tuple[tuple[Expr, Distribution], ...]:
        return self.parts

    def requirements(self) -> tuple[Requirement, ...]:
        each = (
            requirement
            for weight, part in self.parts
            for requirement in (*probability(say("A mixture's weight"), weight), *part.requirements())
        )
        return *each, sum_to_one(say("The mixture's weights"), (weight for weight, _ in self.parts))
