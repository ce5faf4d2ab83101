"""What users pass to a numeric function, as real numbers."""

from typing import Any

import numpy as np

from symbayes.messages import InputError, say
from symbayes.numeric.backends.kernel import Array

FLOAT = np.dtype(np.float64)


def real_array(given: Any, name: object) -> Array:
    """An array of some real type, copied only if it must be. Masked and missing entries become NaN."""
    try:
        array = np.asarray(given)
        if array.dtype.kind == "O" and not any(isinstance(entry, str | bytes) for entry in array.flat):
            array = np.asarray(given, dtype=FLOAT)
    except (TypeError, ValueError, OverflowError):
        array = None
    if array is None or array.dtype.kind not in "biuf":
        raise InputError(say("{name} must be a real number, or an array of real numbers.", name=name))
    return np.where(np.ma.getmask(given), np.nan, array) if hasattr(given, "fill_value") else array


def is_plain(array: Array) -> bool:
    """Whether a kernel can read this array in place."""
    flags = array.flags
    return array.dtype is FLOAT and flags.c_contiguous and flags.aligned
