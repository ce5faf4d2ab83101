"""The boundary between two multivariate normal classes, in any number of dimensions."""

from symbayes.messages import say
from symbayes.theory.argument import Argument
from symbayes.theory.writing import (
    HALF,
    PI,
    Written,
    counting,
    det,
    discriminant,
    equal,
    exp,
    for_all,
    form,
    iff,
    likelihood,
    ln,
    member,
    names,
    prior,
    sqrt,
)

x, d, j, u, v = names("x d j u v")
CLASSES = (j, 1, 2)
MEAN, FIRST_MEAN, SECOND_MEAN = (member("mu", index) for index in (j, 1, 2))
GAP = discriminant(1, x) - discriminant(2, x)
FIRST_IS_LIKELIER = likelihood(x, 1) * prior(1) > likelihood(x, 2) * prior(2)


def _distance(mean: Written, covariance: Written) -> Written:
    """The squared Mahalanobis distance."""
    return form(x - mean, covariance, x - mean)


def _discriminants(proof: Argument, covariance: Written) -> tuple[int, int, int, int]:
    """The lines that give the dimension, the symmetry, each discriminant function, and the rule in terms of them."""
    dimension = proof.assume(counting(d), say("The observation {x} is a vector of {d} features.", x=x, d=d))
    scale, ranges = (2 * PI) ** (d / 2) * sqrt(det(covariance)), [CLASSES] if covariance.formula.has(j.formula) else []
    normal = proof.assume(
        for_all(equal(likelihood(x, j), exp(-HALF * _distance(MEAN, covariance)) / scale), CLASSES),
        say("Each class is normal, with mean {mean} and covariance matrix {cov}.", mean=MEAN, cov=covariance),
    )
    symmetric = proof.assume(
        for_all(equal(form(u, covariance, v), form(v, covariance, u)), u, v, *ranges),
        say("A covariance matrix is symmetric, and so is its inverse."),
    )
    regular = proof.assume(
        for_all(det(covariance) > 0, *ranges) if ranges else det(covariance) > 0, say("It has a positive determinant.")
    )
    occur = proof.assume(for_all(prior(j) > 0, CLASSES), say("Both classes can occur."))
    definition = proof.assume(
        for_all(equal(discriminant(j, x), ln(likelihood(x, j) * prior(j))), CLASSES),
        say("A class's discriminant function is the logarithm of likelihood times prior."),
    )
    log_density = -HALF * _distance(MEAN, covariance) - d / 2 * ln(2 * PI) - HALF * ln(det(covariance))
    written_out = proof.step(
        for_all(equal(discriminant(j, x), log_density + ln(prior(j))), CLASSES),
        say("Put in the normal density. The logarithm turns its product into a sum."),
        *(normal, regular, occur, definition),
        rewriting=True,
    )
    compared = proof.step(
        iff(FIRST_IS_LIKELIER, GAP > 0),
        say("The logarithm is increasing, so the minimum-error rule takes the greater discriminant."),
        definition,
    )
    return dimension, symmetric, written_out, compared


def _multiplied_out(proof: Argument, covariance: Written, dimension: int, symmetric: int) -> int:
    square, constant = form(x, covariance, x), form(MEAN, covariance, MEAN)
    cross, mirrored = form(MEAN, covariance, x), form(x, covariance, MEAN)
    return proof.step(
        for_all(
            equal(_distance(MEAN, covariance), square - mirrored - cross + constant, square - 2 * cross + constant),
            CLASSES,
        ),
        say("Multiply out the Mahalanobis distance. By symmetry its two middle terms are equal."),
        *(dimension, symmetric),
    )


def gaussian_quadratic() -> Argument:
    proof = Argument(
        say("Normal classes: the quadratic boundary"),
        say("Between two normal classes the minimum-error boundary is a quadric: an ellipse, say, or a hyperbola."),
    )
    covariance, first, second = (member("Sigma", index) for index in (j, 1, 2))
    dimension, symmetric, written_out, compared = _discriminants(proof, covariance)
    expanded = _multiplied_out(proof, covariance, dimension, symmetric)
    (offset,) = names("w_0")
    means = form(FIRST_MEAN, first, FIRST_MEAN) - form(SECOND_MEAN, second, SECOND_MEAN)
    constant = proof.assume(
        equal(offset, -HALF * means - HALF * (ln(det(first)) - ln(det(second))) + ln(prior(1)) - ln(prior(2))),
        say("The terms that do not depend on {x}.", x=x),
    )
    squares = -HALF * (form(x, first, x) - form(x, second, x))
    quadratic = squares + form(FIRST_MEAN, first, x) - form(SECOND_MEAN, second, x) + offset
    subtracted = proof.step(
        equal(GAP, quadratic),
        say("Subtract the two discriminants, and sort the terms by their degree in {x}.", x=x),
        *(written_out, expanded, constant),
    )
    proof.step(
        iff(FIRST_IS_LIKELIER, quadratic > 0),
        say("The boundary is where this quadratic function of {x} is 0.", x=x),
        *(compared, subtracted),
    )
    return proof


def gaussian_linear() -> Argument:
    proof = Argument(
        say("Normal classes with one covariance: the linear boundary"),
        say("When two normal classes share a covariance matrix, the minimum-error boundary is a hyperplane."),
    )
    covariance, offset = names("Sigma w_0")
    dimension, symmetric, written_out, compared = _discriminants(proof, covariance)
    expanded = _multiplied_out(proof, covariance, dimension, symmetric)
    means = form(FIRST_MEAN, covariance, FIRST_MEAN) - form(SECOND_MEAN, covariance, SECOND_MEAN)
    constant = proof.assume(
        equal(offset, -HALF * means + ln(prior(1)) - ln(prior(2))), say("The terms that do not depend on {x}.", x=x)
    )
    linear = form(FIRST_MEAN - SECOND_MEAN, covariance, x)
    apart = form(FIRST_MEAN, covariance, x) - form(SECOND_MEAN, covariance, x)
    collected = proof.step(equal(apart, linear), None, dimension)
    subtracted = proof.step(
        equal(GAP, apart + offset, linear + offset),
        say("Subtract the two discriminants. The terms of second degree in {x} cancel.", x=x),
        *(written_out, expanded, constant, collected),
    )
    proof.step(
        iff(FIRST_IS_LIKELIER, linear + offset > 0),
        say("The boundary is where this linear function of {x} is 0. The priors move it, but do not turn it.", x=x),
        *(compared, subtracted),
    )
    return proof
