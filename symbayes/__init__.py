"""Machine-checked Bayes decision theory: derivation reports, answer checking and fast numeric functions."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

# SymPy alone takes 0.4 s to import, so each name is loaded on first use.
_HOMES = {
    "Derivation": "proof.derivation",
    "InputError": "messages",
    "Problem": "problem.problem",
    "Solution": "solver.solution",
    "Verdict": "checker.verdict",
    "ask": "solver.questions.ask",
    "check": "checker.check",
    "classifier": "numeric.classifier",
    "lambdify": "numeric.lambdify",
    "load": "problem.reader",
    "mark": "checker.mark",
    "parse": "notation.reader",
    "prove": "theory.theorems",
    "report": "render.report",
    "show": "render.notebook",
    "solve": "solver.solve",
    "verify": "checker.verify",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'symbayes' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"symbayes.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_HOMES})


# In a notebook, problems, solutions, derivations and verdicts display as mathematics.
if (_ipython := sys.modules.get("IPython")) and (_shell := _ipython.get_ipython()):
    import_module("symbayes.render.notebook").register(_shell)
