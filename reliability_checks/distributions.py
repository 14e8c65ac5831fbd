"""SciPy's distribution functions, without the start-up of `scipy.special`.

That package imports every part of NumPy for its array API support, which takes a quarter of a
small run. The functions themselves are in one compiled module, which needs none of it.
"""

import sys
import threading
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

from reliability_checks.threads import PROGRESS_THREAD

_PACKAGE = "scipy.special"


def _compiled_functions() -> dict[str, Any]:
    """Nothing where the package is there already, or another thread might find it unstarted."""
    threads = [each for each in threading.enumerate() if each.name != PROGRESS_THREAD]
    if _PACKAGE in sys.modules or len(threads) > 1 or not (spec := find_spec(_PACKAGE)):
        return {}
    sys.modules[_PACKAGE] = module_from_spec(spec)
    try:
        return vars(import_module(f"{_PACKAGE}._ufuncs"))
    except ImportError:
        return {}
    finally:
        del sys.modules[_PACKAGE]


_COMPILED = _compiled_functions()


def __getattr__(name: str) -> Any:
    """The public package gives whatever a release of SciPy keeps elsewhere."""
    if name.startswith("_"):
        raise AttributeError(name)
    return _COMPILED.get(name) or getattr(import_module(_PACKAGE), name)
