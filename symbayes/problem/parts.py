"""The parts of a decision problem."""

from dataclasses import dataclass
from typing import Literal

from sympy import Expr

from symbayes.messages import Message
from symbayes.problem.distribution import Distribution

Criterion = Literal["min-risk", "min-error", "neyman-pearson", "minimax"]


@dataclass(frozen=True)
class Class:
    """ω_j. The prior is None where the criterion or a given posterior does without one."""

    name: str
    prior: Expr | None
    model: Distribution
    notes: tuple[Message, ...] = ()  # how its model was fitted, if it was


@dataclass(frozen=True)
class Action:
    """α_i, with λ_ij for each class j. It decides the class at an index, or none: a rejection is not an error."""

    name: str
    losses: tuple[Expr, ...]
    decides: int | None


@dataclass(frozen=True)
class Constraint:
    """The Neyman–Pearson constraint: P(wrong decision | the class at index `hold`) is held at `level`."""

    hold: int
    level: Expr
    randomize: bool = True
