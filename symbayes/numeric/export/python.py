"""A Python module that needs only NumPy and SciPy."""

from collections.abc import Iterable, Sequence
from inspect import cleandoc

from symbayes.numeric.backends.source import PYTHON, python_helpers, statements
from symbayes.numeric.export.names import comment
from symbayes.numeric.export.units import DESCRIPTIONS, FormulaUnit, RuleUnit
from symbayes.numeric.operations import Value
from symbayes.numeric.rules.exact_answers import Question
from symbayes.numeric.rules.plans import Plan

_REFUSE = '''
    def refuse(invalid):
        """Raise an error that names the first row without an answer."""
        if np.any(invalid):
            raise ValueError(
                f"Row {np.flatnonzero(invalid)[0]}: no class can produce this observation, "
                "or a parameter breaks an assumption."
            )
    '''


def _module(header: Sequence[str], values: Sequence[Value], parts: Sequence[str]) -> str:
    code = "\n\n\n".join([*parts, *python_helpers(values)])
    imports = "import numpy as np\nfrom scipy import special" if "special." in code else "import numpy as np"
    # The first two lines are ours, because Python looks there for an encoding.
    return f"# Written by symbayes export.\n#\n{comment(header, '#')}\n\n{imports}\n\n\n{code}\n"


def _function(head: str, lines: Iterable[str]) -> str:
    return "\n    ".join([f"def {head}:", *lines])


def _computing(values: Sequence[Value], names: Sequence[str], targets: Sequence[str]) -> list[str]:
    """Both sides of each np.where are computed, and the side that is not taken may overflow."""
    lines, results = statements(values, names, PYTHON)
    lines += [f"{target} = {result}" for target, result in zip(targets, results, strict=True)]
    return ['with np.errstate(all="ignore"):', *(f"    {line}" for line in lines)]


def _as_floats(names: Iterable[str]) -> list[str]:
    return [f"{name} = np.asarray({name}, dtype=float)" for name in names]


def formula_module(unit: FormulaUnit) -> str:
    targets = [f"s{k}" for k in range(len(unit.values))]
    shape = f"shape = np.broadcast_shapes({', '.join(f'{name}.shape' for name in unit.arguments)})"
    results = [f"np.full(shape, {target})[()]" for target in targets]
    result = f"[{', '.join(results)}]" if unit.is_list else results[0]
    body = [*_as_floats(unit.arguments), shape, *_computing(unit.values, unit.arguments, targets), f"return {result}"]
    return _module(unit.header, unit.values, [_function(f"{unit.name}({', '.join(unit.arguments)})", body)])


def rule_module(unit: RuleUnit) -> str:
    parts = ["\n".join(f"{name} = {tuple(names)!r}" for name, names in unit.lists.items())]
    values: list[Value] = []
    for question, plan in unit.plans.items():
        parts.append(_answer(unit, question, plan))
        values += plan.last.outputs
        if plan.per_sample:
            outputs = plan.per_sample.marked_outputs
            targets = [f"s{k}" for k in range(len(outputs))]
            names = [*unit.entries, *unit.parameters]
            body = [
                *_computing(outputs, names, targets),
                f"return np.broadcast_arrays({', '.join(targets)}, {names[0]})[:-1]",
            ]
            parts.append(_function(f"{question}_of_sample({', '.join(names)})", body))
            values += outputs
    return _module(unit.header, values, [*parts, cleandoc(_REFUSE)])


def _answer(unit: RuleUnit, question: Question, plan: Plan) -> str:
    lines, entries = [f'"""{DESCRIPTIONS[question]}"""', *_reading(unit)], unit.entries
    if plan.per_sample:
        entries = [f"sums[{k}]" for k in range(plan.last.arity - len(unit.parameters))]
        given = [*unit.entries, *(f"{name}[..., None]" for name in unit.parameters)]
        reduced = (f"each[{k}].{how}(axis=-1)" for k, how in enumerate(plan.reductions))
        lines += [f"each = {question}_of_sample({', '.join(given)})", f"sums = [{', '.join(reduced)}]"]
    targets = [f"s{k}" for k in range(len(plan.last.outputs))]
    names = [*entries, *unit.parameters]
    lines.append(
        f"shape = np.broadcast_shapes({', '.join(f'{name}.shape' for name in [*entries[:1], *unit.parameters])})"
    )
    lines += _computing([*plan.last.outputs, plan.last.invalid], names, [*targets, "invalid"])
    lines.append("refuse(np.broadcast_to(invalid, shape))")
    if question == "decide":
        lines.append("return np.full(shape, s0, dtype=int)[()]")
    else:
        lines.append(f"return np.stack([np.broadcast_to(each, shape) for each in ({', '.join(targets)},)], axis=-1)")
    arguments = (["X"] if unit.entries else []) + (["*", *unit.keywords] if unit.keywords else [])
    return _function(f"{question}({', '.join(arguments)})", lines)


def _reading(unit: RuleUnit) -> list[str]:
    """Lines that turn X and the keywords into arrays, and refuse an X of the wrong shape."""
    if not unit.entries:
        return _as_floats(unit.keywords)
    if "OUTCOMES" in unit.lists:
        lines = [
            "X = np.asarray(X, dtype=np.str_)",  # a parameter may be named like a builtin: str, len or range
            f"X = np.select([X == each for each in OUTCOMES], np.arange({len(unit.lists['OUTCOMES'])}), np.nan)",
        ]
    else:
        lines = _as_floats(["X"])
    if unit.samples == 0:
        lines.append(f"count = X.shape[{-2 if unit.is_vector else -1}]")
    ending = [] if unit.samples is None else [str(unit.samples or "count")]
    if unit.is_vector:
        ending.append(str(len(unit.entries)))
    if ending:
        wanted = ", ".join(ending)
        lines += [
            f"if X.shape[-{len(ending)}:] != ({wanted},):",
            f'    raise ValueError("X must have the shape (n, {wanted}).")',
        ]
    lines.append(f"({', '.join(unit.entries)},) = np.moveaxis(X, -1, 0)" if unit.is_vector else "x = X")
    return [*lines, *([f"{unit.counted} = np.float64(count)"] if unit.counted else []), *_as_floats(unit.keywords)]
