"""A problem as a textbook sets it: the classes, the losses and the criterion, with no result."""

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import Add, And, Basic, Eq, Expr, Le, Mul, Piecewise, Pow, S, exp, pi
from sympy.core.symbol import Str

from symbayes.messages import Message, say
from symbayes.notation.functions import symbol
from symbayes.notation.textbook import Alpha, ClassError, ForAll, Likelihood, Loss, Omega, Posterior, Prior
from symbayes.problem.continuous import Normal
from symbayes.problem.density import TypedDensity
from symbayes.problem.distribution import Continuous, Count, Distribution, x
from symbayes.problem.parts import Class
from symbayes.problem.problem import Problem
from symbayes.problem.vectors import MultivariateNormal
from symbayes.render.document import Block, Display, Paragraph, Table, Text
from symbayes.solver.explain.names import in_order
from symbayes.solver.explain.setting import assumed, observed

MOST_COLUMNS = 8  # a larger table is cut into several
MOST_ROWS = 25
MOST_DENSITIES = 6  # with more classes or components than this, the models are given in words alone
LONGEST_HEADING = 14  # letters of a name in a column's heading

i, j = symbol("i"), symbol("j")

FAMILIES = {
    "Normal": say("a normal distribution"),
    "MultivariateNormal": say("a multivariate normal distribution"),
    "LogNormal": say("a log-normal distribution"),
    "Exponential": say("an exponential distribution"),
    "Laplace": say("a Laplace distribution"),
    "Cauchy": say("a Cauchy distribution"),
    "Uniform": say("a uniform distribution"),
    "Rayleigh": say("a Rayleigh distribution"),
    "Gamma": say("a gamma distribution"),
    "Beta": say("a beta distribution"),
    "Bernoulli": say("a Bernoulli distribution"),
    "Binomial": say("a binomial distribution"),
    "Poisson": say("a Poisson distribution"),
    "Geometric": say("a geometric distribution"),
}
KEYWORDS = {
    "mean": say("mean"),
    "sd": say("standard deviation"),
    "var": say("variance"),
    "cov": say("covariance matrix"),
    "rate": say("rate"),
    "loc": say("location"),
    "scale": say("scale"),
    "shape": say("shape"),
    "low": say("lower end"),
    "high": say("upper end"),
}


def statement(problem: Problem) -> Iterator[Block]:
    yield from _classes(problem)
    if setting := (*observed(problem), *problem.notes):
        yield Paragraph(setting)
    if problem.has_losses:
        yield from _losses(problem)
    yield Paragraph((*assumed(problem), _aim(problem)))


def named(quantity: Basic, name: str) -> Message:
    return say("{quantity} ({name})", quantity=quantity, name=name)


def together(items: Sequence[object]) -> object:
    """A list in a sentence, with "and" before its last item."""
    return say("{items} and {last}", items=tuple(items[:-1]), last=items[-1]) if items[1:] else items[0]


def class_names(problem: Problem) -> list[Message]:
    return [named(Omega(index), each.name) for index, each in enumerate(problem.classes, 1)]


def action_names(problem: Problem) -> list[Message]:
    return [named(Alpha(index), each.name) for index, each in enumerate(problem.actions, 1)]


def _classes(problem: Problem) -> Iterator[Block]:
    names = class_names(problem)
    yield Paragraph(say("An observation {x} comes from one of the classes {classes}.", x=x, classes=together(names)))
    if problem.kind in ("likelihood", "posterior", "outcome"):
        yield from _class_table(problem)
    else:
        few = len(problem.classes) <= MOST_DENSITIES
        yield from (_class(index, each, few) for index, each in enumerate(problem.classes, 1))


def _class_table(problem: Problem) -> Iterator[Table]:
    models: list[Any] = [each.model for each in problem.classes]
    priors = [each.prior for each in problem.classes]
    known: list[tuple[Any, ...]] = [] if None in priors else [(Prior(j), *priors)]
    if problem.kind == "outcome":
        outcomes = dict.fromkeys(outcome for model in models for outcome, _ in model.probabilities)
        known += [(Likelihood(Str(outcome), j), *(model.pmf(outcome) for model in models)) for outcome in outcomes]
        caption = say("The probability of each outcome under each class")
        yield from _tables(caption, ("", *_class_headings(problem)), known)
    else:
        quantity = Likelihood(x, j) if problem.kind == "likelihood" else Posterior(j, x)
        known.append((quantity, *(model.value for model in models)))
        header, *rows = zip((say("Class"), *class_names(problem)), *known, strict=True)
        yield from _tables(say("What is known at the one value observed"), header, rows)


def _class_headings(problem: Problem) -> Sequence[Text]:
    if all(len(each.name) <= LONGEST_HEADING for each in problem.classes):
        return class_names(problem)
    return [Omega(index + 1) for index in range(len(problem.classes))]


def _class(index: int, given: Class, with_density: bool) -> Block:
    shown_apart = isinstance(given.model, MultivariateNormal)
    law = say("a normal distribution with this mean and covariance matrix") if shown_apart else _law(given.model)
    fields = {"omega": Omega(index), "x": x, "law": law}
    if given.prior is None:
        words = say("Under {omega}, {x} has {law}", **fields)
    else:
        prior = Eq(Prior(index), given.prior, evaluate=False)
        words = say("Class {omega} has the prior {prior}, and under it {x} has {law}", prior=prior, **fields)
    if isinstance(given.model, MultivariateNormal):
        named_values = ((f"mu_{index}", given.model.mean), (f"Sigma_{index}", given.model.cov))
        values = [Eq(symbol(name), value, evaluate=False) for name, value in named_values]
        return Display(say("{words}:", words=words), in_order(And, values))
    few = with_density and len(given.model.components) <= MOST_DENSITIES
    if given.model.kind in ("continuous", "count") and (few or isinstance(given.model, TypedDensity)):
        return Display(say("{words}:", words=words), _density(Likelihood(x, index), given.model))
    return Paragraph(say("{words}.", words=words))


def _law(model: Distribution) -> Message:
    if model.components[0][1] is not model:
        parts = [say("{law} (weight {weight})", law=_law(part), weight=weight) for weight, part in model.components]
        return say("a mixture of {parts}", parts=together(parts))
    if isinstance(model, TypedDensity):
        return say("the density")
    if model.kind == "binary":
        return say("independent binary features, which are 1 with the probabilities {p}", p=model.arguments[0][1])
    parameters = [
        say("{keyword} {value}", keyword=KEYWORDS[keyword], value=value)
        if keyword in KEYWORDS
        else Eq(symbol(keyword), value, evaluate=False)
        for keyword, value in model.arguments
    ]
    family = FAMILIES.get(model.name, model.name)
    if len(parameters) == 2:
        return say("{family} with {first} and {second}", family=family, first=parameters[0], second=parameters[1])
    return say("{family} with {parameters}", family=family, parameters=tuple(parameters))


def _density(name: Expr, model: Distribution) -> Basic:
    terms = [_weighted(weight, _formula(part)) for weight, part in model.components]
    equation = Eq(name, Add(*terms, evaluate=False), evaluate=False)
    return ForAll(equation, (x, model.low, model.high)) if isinstance(model, Count) else equation


def _weighted(weight: Expr, density: Expr) -> Expr:
    return density if weight == 1 else Mul(weight, *Mul.make_args(density), evaluate=False)


def _formula(model: Distribution) -> Expr:
    if isinstance(model, Count):
        return model.pmf(x)
    if isinstance(model, Normal):  # SymPy would merge the standard deviation into the root
        outside, inside = (1, model.sd**2) if model.alternative or model.sd == 1 else (model.sd, 1)
        root = Pow(2 * pi * inside, S.Half, evaluate=False)
        scale = root if outside == 1 else Mul(outside, root, evaluate=False)
        square = Pow(x - model.mean, 2, evaluate=False)
        exponent = Mul(-1, square, Pow(2 * model.sd**2, -1, evaluate=False), evaluate=False)
        return Mul(exp(exponent, evaluate=False), Pow(scale, -1, evaluate=False), evaluate=False)
    if isinstance(model, TypedDensity):
        branches = [model.as_typed]
    elif isinstance(model, Continuous):
        branches = [(piece.density, _between(piece.low, piece.high)) for piece in model.pieces]
        if model.pieces[0].low.is_infinite and model.pieces[-1].high.is_infinite and branches[1:]:
            return Piecewise(*branches[:-1], (branches[-1][0], S.true), evaluate=False)
    if branches[0][1] is S.true:
        return branches[0][0]
    return Piecewise(*branches, (S.Zero, S.true), evaluate=False)


def _between(low: Expr, high: Expr) -> Basic:
    if high.is_infinite:
        return S.true if low.is_infinite else x >= low
    return x <= high if low.is_infinite else And(Le(low, x), Le(x, high))


def _losses(problem: Problem) -> Iterator[Block]:
    yield Paragraph(
        say(
            "Taking action {action} when the true class is {omega} costs {loss}.",
            action=Alpha(i),
            omega=Omega(j),
            loss=Loss(i, j),
        )
    )
    rows = [(name, *action.losses) for name, action in zip(action_names(problem), problem.actions, strict=True)]
    yield from _tables(say("The loss table"), (say("Action"), *_class_headings(problem)), rows, say("True class"))


def _aim(problem: Problem) -> Message:
    if constraint := problem.constraint:
        return say(
            "The Neyman–Pearson criterion holds the probability of a wrong decision under {omega} to {level}, "
            "and makes the other error probability {other} as small as it can be.",
            omega=Omega(constraint.hold + 1),
            level=Le(ClassError(constraint.hold + 1), constraint.level, evaluate=False),
            other=ClassError(2 - constraint.hold),
        )
    if problem.criterion == "minimax":
        return say("The priors are not trusted, so we seek the minimax rule: the one whose worst risk is least.")
    if problem.criterion == "min-error":
        return say("We seek the decision with the least probability of error.")
    return say("We seek the decision with the least risk, that is, the least expected loss.")


def _tables(
    caption: Message, header: tuple[Text, ...], rows: Sequence[tuple[Any, ...]], across: Text = ()
) -> Iterator[Table]:
    for first in range(1, len(header), MOST_COLUMNS):
        columns = slice(first, first + MOST_COLUMNS)
        for top in range(0, len(rows), MOST_ROWS):
            cells = tuple((row[0], *row[columns]) for row in rows[top : top + MOST_ROWS])
            title = caption if (first, top) == (1, 0) else say("{caption} (continued)", caption=caption)
            yield Table(title, (header[0], *header[columns]), cells, across)
