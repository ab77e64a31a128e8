"""The rule of mixed sizes: a padded sample, cut at its size, is the sample of the same problem."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from clrs_data.samplers.random import threefry
from clrs_data.samplers.sources import Task
from clrs_data.specs import NODE_MASK, DataPoint, Feedback, first_nodes


def padded_problems(
    mixed: Task, length: int, like: Any, count: int, seed: int
) -> tuple[Any, Feedback]:
    """Problems of this length, cut to the shapes `like`, and the mixed task's batch of them."""
    fields = mixed.problems(threefry.seed_key(seed), count, length=length)
    leaves, structure = jax.tree.flatten(like)
    cut = [
        np.asarray(values)[:, *map(slice, leaf.shape)]
        for values, leaf in zip(fields.values(), leaves, strict=False)
    ]
    return jax.tree.unflatten(structure, cut), jax.device_get(mixed.run(fields))


def padding_faults(
    padded: Feedback, plain: Feedback, n: int, place: Callable[..., str]
) -> Iterator[str]:
    """Where a padded batch departs from the unpadded, as `place(sample, name, step)` names it."""
    for (sample,) in np.argwhere(padded.features.lengths != plain.features.lengths):
        ours, theirs = padded.features.lengths[sample], plain.features.lengths[sample]
        yield f"sample {sample} has {ours} rows when padded but {theirs} at its own size"
    stages = zip(
        (*padded.features[:2], padded.outputs), (*plain.features[:2], plain.outputs), strict=True
    )
    for stage, (ours, theirs) in enumerate(stages):
        timed = stage == 1
        for probe, own in zip((p for p in ours if p.name != NODE_MASK), theirs, strict=True):
            expected = _embedded(own, probe.data.shape, n, timed)
            for where in np.argwhere(~np.isclose(probe.data, expected, rtol=1e-5, atol=1e-5))[:1]:
                step, sample = where[:2] if timed else (None, where[0])
                yield f"{place(sample, probe.name, step)} changes when the problem is padded"


def _embedded(probe: DataPoint, shape: tuple[int, ...], n: int, timed: bool) -> np.ndarray:
    whole = np.zeros(shape, probe.data.dtype)
    whole[*[slice(len(probe.data))] * timed, :, *first_nodes(probe, n)] = probe.data
    return whole
