"""Normal forms: each atom is rewritten until it stays put, and the arithmetic around the atoms is multiplied out."""

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.rules import identity, joined, result, value_of
from symbayes.proof.search.shapes import is_constant, sides_in
from symbayes.proof.terms import FORMULAS, NotProved, Term, equal


def simplified(context: Context, term: Term) -> Theorem | None:
    """term = the same with its atoms in normal form, or None if they are. A number must be defined."""
    if term.op in FORMULAS:
        defined_atoms = [atom for atom in atoms(*sides_in(term)) if context.holds(*atom.domain)]
    else:
        defined_atoms = atoms(term)
    equations = [equation for atom in defined_atoms if (equation := _normal(context, atom)) is not None]
    if len(equations) == 1 and equations[0].conclusion.args[0] == term:
        return equations[0]
    return kernel.rewrite(term, *equations) if equations else None


def _normal(context: Context, atom: Term) -> Theorem | None:
    """atom = its normal form. This is worked out in the outermost context that can, and remembered there."""
    if is_constant(atom):
        context = context.constants
    context.refresh()
    edition = context.edition
    if atom in context.normal:
        return context.normal[atom]
    context.seconds()
    if atom.op == "apply":
        context.consult(atom)
    if context.outer and context.is_outside(atom) and context.outer.holds(*atom.domain):
        return _normal(context.outer, atom)
    context.normal[atom] = None  # so that a circle of definitions ends
    try:
        step = context.definitions.get(atom) or context.step(atom)
        equation = step and joined(atom, step, simplified(context, result(step)))
    except NotProved:
        equation = None
    except BaseException:
        context.normal.pop(atom, None)
        raise
    if context.shared.edition == edition:
        context.normal[atom] = equation
    return equation


def canonical(context: Context, term: Term) -> Theorem | None:
    """term = its normal form, multiplied out, or None if it is that already."""
    first = simplified(context, term)
    plain = value_of(term, first)
    if atoms(plain) == [plain] or plain.op == "number":
        return first
    final = context.multiplied_out(plain)
    return first if final == plain else joined(term, first, identity(plain, final))


def reduced_value(context: Context, term: Term) -> Term:
    """The term's normal form, multiplied out, where no proof of that is wanted."""
    return context.multiplied_out(value_of(term, simplified(context, term)))


def equated(context: Context, left: Term, right: Term) -> Theorem:
    """left = right, if their normal forms agree."""
    from_left, from_right = context.steadily(lambda: (simplified(context, left), simplified(context, right)))
    a, b = value_of(left, from_left), value_of(right, from_right)
    middle = None if a == b and (from_left or from_right) else identity(a, b)
    equation = joined(left, from_left, middle, from_right)
    if equation.conclusion != equal(left, right):
        raise NotProved("the chain doubled back")
    return equation
