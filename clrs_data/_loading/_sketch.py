"""A summary of what a user's function or class draws, which tells two of one name apart.

Settings and a `repr` hold only a function's name, which all its closures share.
"""

import hashlib
from typing import TypeAlias

import jax
import numpy as np

from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import memory, own_transfers
from clrs_data.samplers.sources import Task, has_own_code, sample_bytes

Sketch: TypeAlias = list[list[float]]
"""For each field of some problems, in order of name, a random projection and the norm."""

_MOST_SAMPLES = 256
_MOST_BYTES = 2**24
_ROUNDING = 1e-5  # By what share of its norm a field may differ on another machine.


def sketch_of(task: Task) -> Sketch | None:
    """The sketch of a task with a user's code. None for another, whose options say it all."""
    if not has_own_code(task):
        return None
    count = memory.samples_within(_MOST_BYTES, sample_bytes(task, 0), _MOST_SAMPLES)
    with jax.core.eval_context(), own_transfers():
        fields = jax.device_get(task.problems(threefry.seed_key(0), count))
    random = np.random.RandomState(0)  # NumPy never changes this stream.
    sketch = []
    for name in sorted(fields):
        values = np.nan_to_num(fields[name].ravel().astype(float), posinf=0, neginf=0)
        projection = values @ random.standard_normal(len(values))
        sketch.append([float(projection), float(np.linalg.norm(values))])
    return sketch


def sketches_agree(stored: Sketch, current: Sketch | None) -> bool:
    """Whether two sketches differ by no more than another machine's rounding."""
    if current is None or np.shape(stored) != np.shape(current):
        return False
    norms = np.array(current)[:, 1:]
    return bool(np.all(np.abs(np.subtract(stored, current)) <= _ROUNDING * norms))


def sketch_digest(sketch: Sketch) -> str:
    """Eight hex digits for a sketch. Its numbers count by three digits, to pass over rounding."""
    rounded = " ".join(f"{number:.2e}" for number in np.ravel(sketch))
    return hashlib.sha256(rounded.encode()).hexdigest()[:8]
