"""The NumPy form of one column of a record."""

from typing import Any

import numpy as np


def as_column(value: Any) -> np.ndarray:
    """Like `np.asarray`, but holds strings as objects: NumPy's own drop trailing zero bytes."""
    if isinstance(value, bytes | str):
        return np.array(value, object)
    array = np.asarray(value)
    return np.array(value, object) if array.dtype.kind in "SU" else array
