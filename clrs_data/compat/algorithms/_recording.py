"""One run of an algorithm, as dm-clrs records it."""

from typing import Any

import numpy as np

from clrs_data._batches import in_list_order
from clrs_data.compat import probing
from clrs_data.compat._converting import their_dtype
from clrs_data.compat.specs import SPECS, Location, Stage, Type
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import to_host
from clrs_data.samplers.sources import traced

Out = tuple[Any, probing.ProbesDict]


class Run:
    """`whole` names the scalar hints that are integers. An input keeps its argument's dtype."""

    def __init__(self, name: str, whole: tuple[str, ...] = (), **problem: Any) -> None:
        self._spec, self.probes = SPECS[name], probing.initialize(SPECS[name])
        (inputs, hints, _), outputs = to_host(traced(registry.lookup(name), problem, precise=True))
        for probe in (*inputs, *hints, *outputs):
            stage, location, type_ = self._spec[probe.name]
            dtype, given = their_dtype(probe, whole), np.asarray(problem.get(probe.name, ()))
            values = probe.data[:, 0] if stage == Stage.HINT else probe.data[0]
            if stage == Stage.INPUT and type_ == Type.SCALAR and given.shape == values.shape:
                dtype = given.dtype
            self.probes[stage][location][probe.name]["data"] = np.array(values, dtype)

    def __getitem__(self, name: str) -> Any:
        stage, location, _ = self._spec[name]
        return self.probes[stage][location][name]["data"].copy()

    def giving(self, name: str) -> Out:
        """An output, with one node or a flag as a Python int, and the probes."""
        _, location, type_ = self._spec[name]
        values = self[name].argmax() if type_ == Type.MASK_ONE else self[name]
        return int(
            values
        ) if type_ == Type.MASK_ONE or location == Location.GRAPH else values, self.probes


def rearrange(A: Any, pointers: np.ndarray) -> Any:
    """In place, as dm-clrs does."""
    A[...] = A[in_list_order(pointers)]
    return A
