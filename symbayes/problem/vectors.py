"""The models of a vector observation."""

from dataclasses import dataclass

from sympy import Eq, Gt, ImmutableMatrix

from symbayes.messages import InputError, say
from symbayes.problem.distribution import Distribution
from symbayes.problem.requirements import Requirement, probability


@dataclass(frozen=True)
class MultivariateNormal(Distribution):
    """MultivariateNormal(mean, cov)."""

    mean: ImmutableMatrix
    cov: ImmutableMatrix
    kind = "vector"

    @property
    def dimension(self) -> int:
        return len(self.mean)

    def requirements(self) -> tuple[Requirement, ...]:
        size, cov = self.dimension, self.cov
        if self.mean.shape != (size, 1) or cov.shape != (size, size):
            raise InputError(say("With a mean of {size} entries, cov must have {size} rows of {size}.", size=size))
        complaint = say("cov must be symmetric and positive definite. Check its entries.")
        mirrored = (Eq(cov[i, j], cov[j, i], evaluate=False) for i in range(size) for j in range(i))
        minors = (Gt(cov[:k, :k].det(), 0, evaluate=False) for k in range(1, size + 1))
        return tuple(Requirement(relation, complaint) for relation in (*mirrored, *minors))


@dataclass(frozen=True)
class BinaryFeatures(Distribution):
    """Independent yes/no features; p lists the chance that each is 1."""

    p: ImmutableMatrix
    kind = "binary"

    @property
    def name(self) -> str:
        return "Bernoulli"

    @property
    def dimension(self) -> int:
        return len(self.p)

    def requirements(self) -> tuple[Requirement, ...]:
        return tuple(requirement for chance in self.p for requirement in probability("p", chance))
