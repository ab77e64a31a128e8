"""The checks of what a task is asked for: the rows of a batch, and the lengths of its samples."""

from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from numpy.typing import ArrayLike

from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.runtime import checks

if TYPE_CHECKING:  # A task's own methods call these.
    from clrs_data.samplers.sources._task import Task


def checked_rows(
    task: "Task",
    lanes: Lanes,
    max_steps: int | None = None,
    hints: bool = True,
    chunk_length: int | None = None,
) -> int | None:
    """The rows of a batch or a chunk, or None without hints, once it is known to fit in memory."""
    setup = task._setup
    rows = count_rows(task, max_steps, hints, chunk_length)
    if rows is None:
        setup.sizes.require(lanes.per_device, 0, setup.remedy("Use a smaller batch or length"))
    elif chunk_length is None:
        advice = "Use a smaller batch or length, a lower max_steps or hints=False"
        setup.sizes.require(lanes.per_device, rows, setup.remedy(advice))
    else:
        setup.sizes.require_chunk(lanes.per_device, rows, setup.ring_depth)
    return rows


def checked_length(task: "Task", length: ArrayLike | None, lanes: Lanes) -> Any:
    """The argument `length` of `sample` as an array. Known values must be lengths of the task."""
    if length is None:
        return None
    if task._setup.mixture is None:
        raise ValueError(
            "length= needs a task of mixed lengths. Make one with a range or a tuple of them."
        )
    lengths = length if isinstance(length, jax.core.Tracer) else np.asarray(jax.device_get(length))
    if lengths.dtype.kind not in "iu" or lengths.shape not in ((), (lanes.count,)):
        raise TypeError(
            f"length must be integers of shape [] or [{lanes.count}], got "
            f"{lengths.dtype}{list(lengths.shape)}."
        )
    if isinstance(lengths, np.ndarray):
        lacking = np.setdiff1d(lengths, task.length)
        if lacking.size:
            raise ValueError(f"The task has no length {lacking[0]}. Use one of {task.length}.")
    return lengths


def count_rows(
    task: "Task", max_steps: int | None, hints: bool, chunk_length: int | None
) -> int | None:
    """The rows that these arguments ask for, or None for no hints."""
    hints = checks.flag("hints", hints)
    if chunk_length is not None:
        if max_steps is not None or not hints:
            raise ValueError("Chunks hold every hint. Drop max_steps and hints, or chunk_length.")
        return checks.integer("chunk_length", chunk_length, 1)
    rows = task.max_steps if max_steps is None else checks.integer("max_steps", max_steps, 1)
    return rows if hints else None
