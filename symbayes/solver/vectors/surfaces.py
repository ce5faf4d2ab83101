"""Quadratic functions of a vector, and what kind of surface their zeros make."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from sympy import Add, Expr, Float, ImmutableMatrix, Matrix, log, pi

from symbayes.messages import Message, say
from symbayes.problem.matrices import dot, solved
from symbayes.problem.vectors import MultivariateNormal, coordinates
from symbayes.solver.facts import Facts
from symbayes.solver.forms import ln, tidy

SHAPES: Mapping[str, Message] = {
    "hyperplane": say("a hyperplane"),
    "parallel-hyperplanes": say("two parallel hyperplanes"),
    "crossing-hyperplanes": say("two crossing hyperplanes"),
    "circle": say("a circle"),
    "ellipse": say("an ellipse"),
    "parabola": say("a parabola"),
    "hyperbola": say("a hyperbola"),
    "sphere": say("a sphere"),
    "ellipsoid": say("an ellipsoid"),
    "paraboloid": say("a paraboloid"),
    "hyperboloid": say("a hyperboloid"),
    "cone": say("a cone"),
    "cylinder": say("a cylinder"),
    "none": say("no surface, since one side is empty"),
}


@dataclass(frozen=True)
class Quadric:
    """xᵀWx + wᵀx + w₀. W is None where it is zero."""

    W: ImmutableMatrix | None
    w: ImmutableMatrix
    w0: Expr

    @property
    def variable_part(self) -> Expr:
        x = coordinates(len(self.w))
        linear = dot(self.w, ImmutableMatrix(x))
        if self.W is None:
            return linear
        squares = (self.W[i, i] * x[i] ** 2 for i in range(len(x)))
        return Add(*squares, *(2 * self.W[i, j] * x[i] * x[j] for i, j in combinations(range(len(x)), 2)), linear)

    @property
    def formula(self) -> Expr:
        return self.variable_part + self.w0

    def plus(self, constant: Expr) -> "Quadric":
        w0 = tidy(self.w0 + constant)
        return Quadric(self.W, self.w, w0.evalf() if w0.has(Float) else w0)


def log_density(model: MultivariateNormal) -> Quadric:
    w = solved(model.cov, model.mean)
    constant = -dot(w, model.mean) / 2 - ln(model.determinant) / 2
    return Quadric(-model.precision / 2, w.applyfunc(tidy), tidy(constant) - model.dimension * log(2 * pi) / 2)


def log_ratio(one: MultivariateNormal, other: MultivariateNormal) -> Quadric:
    """ln p(x|one)/p(x|other)."""
    if one.cov == other.cov:
        w = solved(one.cov, one.mean - other.mean).applyfunc(tidy)
        return Quadric(None, w, tidy(-dot(w, one.mean + other.mean) / 2))
    own, others = solved(one.cov, one.mean), solved(other.cov, other.mean)
    constant = (dot(others, other.mean) - dot(own, one.mean) + ln(other.determinant / one.determinant)) / 2
    return Quadric(
        ((other.precision - one.precision) / 2).applyfunc(tidy), (own - others).applyfunc(tidy), tidy(constant)
    )


def kind(quadric: Quadric, facts: Facts) -> str | None:
    """The name of the surface, "none" if it parts no regions, or None if that depends on the free parameters.

    >>> kind(Quadric(ImmutableMatrix([[1, 0], [0, 0]]), ImmutableMatrix([0, 1]), log(2)), Facts(()))
    'parabola'
    """
    if quadric.W is None:
        return "hyperplane" if any(quadric.w) else "none"
    if (completed := _completed(quadric, facts)) is None:
        return None
    signs, sloping, constant = completed
    size, definite = len(quadric.w), len(set(signs)) == 1
    if sloping:
        return "parabola" if size == 2 else "paraboloid" if len(signs) == size - 1 else "cylinder"
    if (level := facts.known(constant)) is None:
        return None
    if definite and level != -signs[0]:
        return "none"
    if len(signs) == 1:
        return "parallel-hyperplanes"
    if level == 0:
        return "crossing-hyperplanes" if len(signs) == 2 else "cone"
    if len(signs) < size:
        return "cylinder"
    if not definite:
        return "hyperbola" if size == 2 else "hyperboloid"
    round_ = quadric.W.is_diagonal() and len(set(quadric.W.diagonal())) == 1
    return ("circle" if round_ else "ellipse") if size == 2 else ("sphere" if round_ else "ellipsoid")


def _completed(quadric: Quadric, facts: Facts) -> tuple[list[int], bool, Expr] | None:
    """Complete the squares: their signs, whether a linear term is left over, and the constant."""
    form = Matrix([[quadric.W, quadric.w / 2], [quadric.w.T / 2, Matrix([quadric.w0])]])
    size, signs = len(quadric.w), []
    while any(form[:size, :size]):
        k = next((k for k in range(size) if form[k, k] != 0), None)
        if k is None:  # only cross terms are left: shear one into a square
            k, other = next((i, j) for i, j in combinations(range(size), 2) if form[i, j] != 0)
            form[k, :] += form[other, :]
            form[:, k] += form[:, other]
        if not (sign := facts.known(form[k, k])):
            return None
        signs.append(sign)
        form = (form - form[:, k] * form[k, :] / form[k, k]).applyfunc(tidy)
    slopes = [facts.known(entry) for entry in form[:size, size]]
    return None if None in slopes and not any(slopes) else (signs, any(slopes), form[size, size])
