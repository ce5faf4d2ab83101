"""Operations as lines of Python or C. No text of the user's gets in here, apart from names that were made safe."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import cleandoc

from symbayes.numeric.operations import LIBRARY, TRUTHS, Value, ancestors

MAX_INLINE = 48
# How tightly each operator binds. Comparisons are bracketed under & and |, as Python needs and a reader of C likes.
_LEVELS = {"lt": 1, "le": 1, "eq": 1, "or": 2, "and": 2, "add": 3, "sub": 3, "mul": 4, "div": 4, "neg": 5, "not": 5}
_CALL = 6
_ARITHMETIC = {"add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "div": "{} / {}", "neg": "-{}"}
_COMPARISONS = {"lt": "{} < {}", "le": "{} <= {}", "eq": "{} == {}"}


@dataclass(frozen=True)
class Language:
    templates: Mapping[str, str]
    words: Mapping[str, str]  # for constants that have no digits, by their repr in Python
    assignment: Callable[[str, str, bool], str]  # from a name, its value, and whether that is a truth


PYTHON = Language(
    {
        **_ARITHMETIC,
        **_COMPARISONS,
        **{name: f"np.{name}({{}})" for name in ("abs", "sqrt", "floor", "exp", "expm1", "log", "log1p")},
        **{name: f"special.{name}({{}})" for name in ("erf", "erfc", "erfcx")},
        **{name: f"{function.python}({{all}})" for name, function in LIBRARY.items()},
        "and": "{} & {}",
        "or": "{} | {}",
        "not": "~{}",
        "where": "np.where({all})",
        "decay": "np.exp({})",
        "max": "np.maximum({all})",
        "larger": "np.maximum({all})",
        "min": "np.minimum({all})",
        "smaller": "np.minimum({all})",
        "scale": "scale({all})",
        "central_quantile": "central_quantile({})",
        "tail_quantile": "tail_quantile({})",
    },
    {"inf": "np.inf", "-inf": "-np.inf", "nan": "np.nan", "True": "np.True_", "False": "np.False_"},
    lambda name, text, _: f"{name} = {text}",
)
PYTHON_HELPERS = {
    "scale": '''
        def scale(mantissa, exponent):
            """mantissa * exp(exponent), also where exp(exponent) alone is out of range."""
            root = np.exp(np.minimum(exponent, 1419.0) * 0.5)
            return mantissa * root * root
        ''',
    "central_quantile": '''
        def central_quantile(q):
            """The standard normal quantile of 1/2 + q."""
            return np.sqrt(2.0) * special.erfinv(2.0 * q)
        ''',
    "tail_quantile": '''
        def tail_quantile(p):
            """The point above which a standard normal variable has probability p."""
            return -special.ndtri(p)
        ''',
    "lambert": '''
        def lambert(x, branch):
            """Lambert's W on the branch 0 or -1, where that is real."""
            w = special.lambertw(x, int(branch), tol=1e-15)
            return np.where(w.imag == 0.0, w.real, np.nan)
        ''',
}
C = Language(
    {
        **_ARITHMETIC,
        **_COMPARISONS,
        **{name: f"{name}({{all}})" for name in ("sqrt", "floor", "exp", "expm1", "log", "log1p", "erf", "erfc")},
        **{name: f"{name}({{all}})" for name in ("scale", "central_quantile", "tail_quantile")},
        **{name: f"{function.c}({{all}})" for name, function in LIBRARY.items() if function.c},
        "abs": "fabs({})",
        "decay": "exp({})",
        "and": "{} && {}",
        "or": "{} || {}",
        "not": "!{}",
        "where": "({} ? {} : {})",
        "max": "maximum({all})",
        "min": "minimum({all})",
        "erfcx": "scaled_erfc({})",
    },
    {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN", "True": "1", "False": "0"},
    lambda name, text, is_truth: f"const {'int' if is_truth else 'double'} {name} = {text};",
)


def python_helpers(values: Sequence[Value]) -> list[str]:
    used = {value.name for value in ancestors(values)}
    return [cleandoc(text) for name, text in PYTHON_HELPERS.items() if name in used]


def statements(values: Sequence[Value], names: Sequence[str], language: Language) -> tuple[list[str], list[str]]:
    """The assignments that lead to these values from inputs of the given names, and an expression for each value.

    Brackets keep the order of every sum and product, on which both the accuracy and its bounds rest.
    """
    operations = ancestors(values)
    uses = Counter([*values, *(operand for value in operations for operand in value.operands)])
    written: dict[Value, tuple[str, int]] = {}
    lines: list[str] = []
    for value in operations:
        if value.name == "input":
            written[value] = names[value.data], _CALL
        elif not value.operands:
            written[value] = _literal(value, language)
        else:
            text = _expression(value, [written[operand] for operand in value.operands], language)
            if uses[value] == 1 and len(text) <= MAX_INLINE * (1 + (value in values)):
                written[value] = text, _LEVELS.get(value.name, _CALL)
            else:
                name = f"t{len(lines) + 1}"
                lines.append(language.assignment(name, text, value.name in TRUTHS))
                written[value] = name, _CALL
    return lines, [written[value][0] for value in values]


def _literal(value: Value, language: Language) -> tuple[str, int]:
    number = value.data if value.name == "truth" else value.data[0]
    text = language.words.get(repr(number), repr(number))
    return text, _LEVELS["neg"] if number < 0 else _CALL


def _expression(value: Value, operands: Sequence[tuple[str, int]], language: Language) -> str:
    level = _LEVELS.get(value.name, 0)
    texts = []
    for position, (text, own) in enumerate(operands):
        groups_left = position == 0 and len(operands) == 2 and {value.name, value.operands[0].name} != {"and", "or"}
        texts.append(text if own > level or (own == level and groups_left) else f"({text})")
    of_literals = all(operand.name in ("constant", "truth") for operand in value.operands)
    if language is PYTHON and level and of_literals:
        texts[0] = f"np.float64({texts[0]})"  # Python's own numbers raise on 1/0, and ~ is no negation of their truths
    return language.templates[value.name].format(*texts, all=", ".join(texts))
