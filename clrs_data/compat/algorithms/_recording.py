"""One run of an algorithm, as dm-clrs records it."""

from collections.abc import Container

import numpy as np
from numpy.typing import ArrayLike

from clrs_data._batches import in_list_order
from clrs_data.compat import probing
from clrs_data.compat._converting import compat_dtype
from clrs_data.compat.specs import SPECS, Stage, Type
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import to_host
from clrs_data.samplers.sources import traced


class Run:
    """An algorithm's run on one problem. Indexing it by a probe's name gives a copy of its values.

    Args:
      name: The algorithm.
      integer_hints: The scalar hints that dm-clrs records as integers.
      **problem: The arguments of `clrs_data.trace`. A scalar input keeps its argument's dtype.

    Attributes:
      probes: The finalized record.
    """

    def __init__(self, name: str, integer_hints: Container[str] = (), **problem: ArrayLike) -> None:
        self._spec = SPECS[name]
        self.probes = probing.initialize(self._spec)
        batch = to_host(traced(registry.lookup(name), problem, precise=True))
        for probe in (*batch.features.inputs, *batch.features.hints, *batch.outputs):
            stage, location, type_ = self._spec[probe.name]
            values = probe.data[:, 0] if stage == Stage.HINT else probe.data[0]
            dtype = compat_dtype(probe, integer_hints)
            argument = np.asarray(problem.get(probe.name, ()))
            if stage == Stage.INPUT and type_ == Type.SCALAR and argument.shape == values.shape:
                dtype = argument.dtype
            self.probes[stage][location][probe.name]["data"] = np.array(values, dtype)

    def __getitem__(self, name: str) -> np.ndarray:
        stage, location, _ = self._spec[name]
        return self.probes[stage][location][name]["data"].copy()

    def marked_node(self, name: str) -> int:
        """The node that a `mask_one` output marks."""
        return int(self[name].argmax())


def rearrange(keys: np.ndarray, pointers: np.ndarray) -> None:
    """Puts keys in the order of the list that `pointers` link, in place, as dm-clrs does."""
    keys[...] = keys[in_list_order(pointers)]
