"""One sample of a batch, decoded to the plain arrays that a picture shows."""

import dataclasses
from collections.abc import Container, Iterable
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from clrs_data._batches import Batch, sample_of, to_dense
from clrs_data._plot._limits import require_drawable
from clrs_data._scoring import opened
from clrs_data.samplers.engine import PictureRoles
from clrs_data.samplers.runtime import to_host
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import DataPoint, OutputClass, Stage, Trajectory, Type, names_in

Snapshot: TypeAlias = dict[str, np.ndarray]
"""The values that one panel shows, by the name of their probe."""


class Kind(NamedTuple):
    """A probe's location and type. Every sort of pointer has the type `POINTER`."""

    location: str
    type_: str


@dataclasses.dataclass(frozen=True)
class Sample:
    """One dense sample at its own size, with no batch axis.

    A one-hot is held as its index, or as -1 where it is masked. The hint `x_h` of an output `x` is
    held under the name `x`, so that a step and the output are drawn alike.

    Attributes:
      algorithm_name: The name for the title.
      declared_roles: What the algorithm says about its pictures.
      length: The trajectory's number of rows, whether or not the batch has hints.
      kinds: Each probe's kind: the outputs first, then the hints, then the inputs.
      inputs: Values by name.
      hints: Values `[rows, ...]` by name.
      outputs: Values by name.
      labels: The text that stands for each node.
    """

    algorithm_name: str
    declared_roles: PictureRoles
    length: int
    kinds: dict[str, Kind]
    inputs: dict[str, np.ndarray]
    hints: dict[str, np.ndarray]
    outputs: dict[str, np.ndarray]
    labels: list[str]

    @classmethod
    def of(
        cls, batch: Batch, name: str | Task, index: int, labels: Iterable[object] | None
    ) -> Self:
        """Sample `index` of a batch of the algorithm `name`, with `labels` for its nodes."""
        algorithm = algorithm_of(name)
        sample = lone_sample(batch, name, index)
        n = sample.layout.n

        output_names = {probe.name for probe in sample.outputs}
        missing = sorted(set(names_in(algorithm.spec, Stage.OUTPUT)) - output_names)
        if missing:
            raise ValueError(
                f"The batch lacks {algorithm.name}'s outputs {missing}. Is it another algorithm's?"
            )
        texts = [str(label) for label in (range(n) if labels is None else labels)]
        if len(texts) != n:
            raise ValueError(f"There are {len(texts)} labels for {n} nodes. Give one each.")

        inputs = _decode_stage(sample.inputs, output_names)
        hints = _decode_stage(sample.hints, output_names)
        outputs = _decode_stage(sample.outputs, output_names)
        return cls(
            algorithm_name=algorithm.name,
            declared_roles=algorithm.picture_roles,
            length=int(sample.lengths),
            kinds={p.name: Kind(p.location, p.type_) for p in (*outputs, *hints, *inputs)},
            inputs={probe.name: probe.data for probe in inputs},
            hints={probe.name: probe.data for probe in hints},
            outputs={probe.name: probe.data for probe in outputs},
            labels=texts,
        )

    @property
    def num_nodes(self) -> int:
        """The number of nodes, none of which is padding."""
        return len(self.labels)

    @property
    def rows(self) -> int:
        """The number of steps that can be drawn. Without hints it is one, which shows the input."""
        return min(map(len, self.hints.values()), default=1)

    def snapshot(self, step: int | None) -> Snapshot:
        """The inputs with a step's hints, or for `None` with the outputs."""
        if step is None:
            return self.inputs | self.outputs
        return self.inputs | {name: rows[step] for name, rows in self.hints.items()}

    def panel_title(self, step: int | None) -> str:
        """The title above a step's snapshot."""
        if step is None:
            return "output"
        return f"step {step}" if self.hints else "input"

    def input_names(self, location: str, *types: str) -> list[str]:
        """The inputs that have this location and one of these types."""
        return [name for name in self._names(location, types) if name in self.inputs]

    def computed_names(self, location: str, *types: str) -> list[str]:
        """The outputs and hints that have this location and one of these types."""
        return [name for name in self._names(location, types) if name not in self.inputs]

    def all_values(self, name: str) -> np.ndarray:
        """Every finite value that a probe takes, and zero, so that all panels share a scale."""
        stages = (self.inputs, self.hints, self.outputs)
        values = np.concatenate([[0], *(stage[name].ravel() for stage in stages if name in stage)])
        return values[np.isfinite(values)]

    def _names(self, location: str, types: Container[str]) -> list[str]:
        return [
            name
            for name, kind in self.kinds.items()
            if kind.location == location and kind.type_ in types and name != "pos"
        ]


def lone_sample(batch: Batch, name: str | Task, index: int) -> Batch:
    """Sample `index` on the host, dense, at its own size and length, and with no batch axis."""
    single = Batch.of(sample_of(batch.feedback, index))
    require_drawable("nodes", single.layout.n)
    dense = Batch.of(to_host(to_dense(single.feedback, name)))

    def without_batch_axis(probe: DataPoint, axes: tuple[str, ...]) -> np.ndarray:
        return probe.data.squeeze(axes.index("B"))

    return dense.map(without_batch_axis, markers=np.squeeze)


def shown_name(name: str, output_names: Container[str]) -> str:
    """The name under which a `Sample` holds a probe: `x` for the hint `x_h` of an output `x`."""
    stem = name.removesuffix("_h")
    return stem if stem in output_names else name


def _decode_stage(probes: Trajectory, output_names: Container[str]) -> list[DataPoint]:
    """A stage's probes, decoded and renamed. A cycle and its mask become one probe of pointers."""
    by_name = {probe.name: probe for probe in probes}
    cycles = [probe.name for probe in probes if probe.type_ == Type.PERMUTATION_POINTER]
    first_node_masks = {name: by_name.pop(f"{name}_mask", None) for name in cycles}
    decoded = []
    for name, probe in by_name.items():
        type_, values = _decode(probe, first_node_masks.get(name))
        decoded.append(DataPoint(shown_name(name, output_names), probe.location, type_, values))
    return decoded


def _decode(probe: DataPoint, first_node_mask: DataPoint | None) -> tuple[str, np.ndarray]:
    """A probe's type, with all pointers made alike, and its values as numbers or indices."""
    data = probe.data
    if probe.type_ == Type.SCALAR:
        return probe.type_, data
    if probe.type_ == Type.MASK:
        return probe.type_, data.astype(int)
    if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
        is_masked = data.min(axis=-1) == OutputClass.MASKED
        return probe.type_, np.where(is_masked, -1, data.argmax(axis=-1))
    if probe.type_ in (Type.POINTER, Type.SHOULD_BE_PERMUTATION):
        return Type.POINTER, data.astype(int)
    if first_node_mask is None:
        return Type.POINTER, data.argmax(axis=-1)
    return Type.POINTER, np.asarray(opened(data, first_node_mask.data))
