"""Machine-checked Bayes decision theory: derivation reports, answer checking and fast numeric functions."""

import sys


def __getattr__(name: str) -> object:
    """Load a name of __init__.pyi on its first use, since SymPy alone takes 0.4 s to import."""
    import lazy_loader  # not at the top, where a command could not yet end quietly on Ctrl-C

    load, _, names = lazy_loader.attach_stub(__name__, __file__)
    globals()[name] = names if name == "__all__" else load(name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(sys.modules[__name__].__all__)


# In a notebook, problems, solutions, derivations and verdicts display as mathematics.
if (_ipython := sys.modules.get("IPython")) and (_shell := _ipython.get_ipython()):
    from importlib import import_module

    import_module("symbayes.render.notebook").register(_shell)
