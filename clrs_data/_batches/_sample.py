"""Takes one sample out of a batch, ours or dm-clrs's."""

from collections.abc import Container
from typing import Any

import numpy as np

from clrs_data.samplers.runtime import checks
from clrs_data.specs import DataPoint, Features, Feedback, is_chunk


def sample_of(batch: Any, index: int, hints: Container[str] | None = None) -> Feedback:
    """A NumPy batch of one, with no padding. Given `hints`, it keeps only those."""
    if is_chunk(batch):
        raise ValueError("A chunk holds pieces of trajectories. Pass a batch of whole ones.")
    features = batch.features
    lengths = np.asarray(features.lengths).astype(int)
    index = checks.integer("index", index, 0, len(lengths) - 1)
    lane = slice(index, index + 1)

    def cut(probes: Any, *where: slice) -> tuple[DataPoint, ...]:
        return tuple(
            DataPoint(probe.name, probe.location, probe.type_, np.asarray(probe.data)[where])
            for probe in probes
        )

    kept = [hint for hint in features.hints if hints is None or hint.name in hints]
    return Feedback(
        Features(cut(features.inputs, lane), cut(kept, slice(lengths[index]), lane), lengths[lane]),
        cut(batch.outputs, lane),
    )
