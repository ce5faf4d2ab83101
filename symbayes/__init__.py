"""Machine-checked Bayes decision theory: derivation reports, answer checking and fast numeric functions."""

import sys
from importlib import import_module

import lazy_loader

# SymPy alone takes 0.4 s to import, so each name in __init__.pyi is loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# In a notebook, problems, solutions, derivations and verdicts display as mathematics.
if (_ipython := sys.modules.get("IPython")) and (_shell := _ipython.get_ipython()):
    import_module("symbayes.render.notebook").register(_shell)
