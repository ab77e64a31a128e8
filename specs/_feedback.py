"""The containers in which data is delivered. All are pytrees, and all pickle."""

import dataclasses
import json
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from numpy.typing import DTypeLike

from clrs_data.specs._vocabulary import Stage

AnyArray: TypeAlias = jax.Array | np.ndarray
"""An array on the device or on the host."""


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class DataPoint:
    """One probe's values for a batch. Only `data` is a pytree leaf.

    `data` is `[B, ...]` for inputs and outputs, `[T, B, ...]` for hints, and
    `[chunk_length, B, ...]` in a chunk. `Location` and `Type` give the trailing axes.
    """

    name: str = dataclasses.field(metadata={"static": True})
    location: str = dataclasses.field(metadata={"static": True})
    type_: str = dataclasses.field(metadata={"static": True})
    data: Any

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `data`."""
        return self.data.shape

    @property
    def ndim(self) -> int:
        """The number of axes of `data`."""
        return self.data.ndim

    @property
    def dtype(self) -> np.dtype:
        """The dtype of `data`."""
        return self.data.dtype

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.data, dtype, copy=copy)

    def __repr__(self) -> str:
        is_array = hasattr(self.data, "shape") and hasattr(self.data, "dtype")
        data = f"{self.dtype}{list(self.shape)}" if is_array else repr(self.data)
        return f"DataPoint({self.name!r}, {self.location}, {self.type_}, {data})"


Trajectory: TypeAlias = tuple[DataPoint, ...]
"""The probes of one stage."""


class Features(NamedTuple):
    """Whole trajectories: inputs `[B, ...]`, hints `[T, B, ...]`, zero past `lengths` `[B]`."""

    inputs: Trajectory
    hints: Trajectory
    lengths: Any

    @property
    def live_rows(self) -> Any:
        """Booleans `[T, B]`: true on the rows of hints that belong to a trajectory."""
        row = np.arange(len(self.hints[0].data) if self.hints else 0, dtype=np.int32)
        with jax.transfer_guard("allow"):  # `row` is ours, and no stray transfer of the caller's.
            return self.lengths[None] > row.reshape(-1, *[1] * self.lengths.ndim)


class FeaturesChunked(NamedTuple):
    """A chunk: probes `[chunk_length, B, ...]`, and int32 markers `[chunk_length, B]`."""

    inputs: Trajectory
    hints: Trajectory
    is_first: Any
    is_last: Any


class Feedback(NamedTuple):
    """A batch: `Features` with outputs `[B, ...]`, or `FeaturesChunked` with repeated outputs."""

    features: Any
    outputs: Trajectory

    def probe(self, name: str) -> DataPoint:
        """The input, hint or output of this name."""
        probes = {p.name: p for p in (*self.features.inputs, *self.features.hints, *self.outputs)}
        if name not in probes:
            raise KeyError(f"There is no probe {name!r}. Choose from: {', '.join(probes)}.")
        return probes[name]


def probes_by_stage(feedback: Feedback) -> dict[Stage, Trajectory]:
    """The inputs, the hints and the outputs, in that order."""
    return {
        Stage.INPUT: feedback.features.inputs,
        Stage.HINT: feedback.features.hints,
        Stage.OUTPUT: feedback.outputs,
    }


# These names are written into what `jax.export` serializes, so they never change.
for _container in (Features, FeaturesChunked, Feedback):
    jax.export.register_namedtuple_serialization(
        _container, serialized_name=f"clrs_data.{_container.__name__}"
    )
jax.export.register_pytree_node_serialization(
    DataPoint,
    serialized_name="clrs_data.DataPoint",
    serialize_auxdata=lambda labels: json.dumps(labels).encode(),
    deserialize_auxdata=lambda stored: tuple(json.loads(stored)),
    from_children=lambda labels, leaves: DataPoint(*labels, *leaves),
)
