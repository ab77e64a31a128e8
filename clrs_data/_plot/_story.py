"""One sample as a series of frames, each a dict of plain arrays."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from clrs_data._batches import sample_of, to_dense
from clrs_data._scoring import opened
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.runtime import to_host
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import DataPoint, OutputClass, Stage, Type, names_in, num_nodes_of

Frame: TypeAlias = dict[str, np.ndarray]

_LIMITS = {
    "nodes": (128, "Use a smaller length or graph"),
    "steps": (48, "Choose fewer, or animate them"),
    "frames": (500, "Use a smaller length, or a strip of steps"),
    "lanes": (128, "Use a smaller batch"),
    "chunk rows": (512, "Use a shorter chunk"),
}


class Story(NamedTuple):
    """Every one-hot is an index, or -1 if masked. The hint `x_h` goes by its output's name, `x`."""

    name: str
    algorithm: Algorithm
    num_nodes: int
    length: int
    kinds: dict[str, tuple[str, str]]  # Location and type: outputs first, then hints, then inputs.
    inputs: Frame
    hints: Frame  # [rows, ...]
    outputs: Frame
    labels: list[str]  # Of the nodes.

    @property
    def rows(self) -> int:
        """The steps that can be drawn. Without hints there is one, which shows the input."""
        return min(map(len, self.hints.values()), default=1)

    def frame(self, step: int | None) -> Frame:
        """The inputs with a step's hints, or for `None` with the outputs."""
        if step is None:
            return self.inputs | self.outputs
        return self.inputs | {name: rows[step] for name, rows in self.hints.items()}

    def title(self, step: int | None) -> str:
        return "output" if step is None else f"step {step}" if self.hints else "input"

    def given(self, location: str, *types: str) -> list[str]:
        """The inputs of these kinds."""
        return [name for name in self._named(location, types) if name in self.inputs]

    def computed(self, location: str, *types: str) -> list[str]:
        """The outputs and hints of these kinds."""
        return [name for name in self._named(location, types) if name not in self.inputs]

    def values(self, name: str) -> np.ndarray:
        """Every finite value that a probe takes, and zero, so that all frames share a scale."""
        stages = self.inputs, self.hints, self.outputs
        values = np.concatenate([[0], *(stage[name].ravel() for stage in stages if name in stage)])
        return values[np.isfinite(values)]

    def _named(self, location: str, types: Iterable[str]) -> list[str]:
        wanted = [(location, type_) for type_ in types]
        return [name for name, kind in self.kinds.items() if kind in wanted and name != "pos"]


def require_drawable(what: str, count: int) -> None:
    most, remedy = _LIMITS[what]
    if count > most:
        raise ValueError(f"{count} {what} are too many to draw; the limit is {most}. {remedy}.")


def story_of(
    given_as: str | Task, feedback: Any, index: int, labels: Iterable[Any] | None
) -> Story:
    algorithm = algorithm_of(given_as)
    name, spec = given_as.name if isinstance(given_as, Task) else given_as, algorithm.spec
    sample = sample_of(feedback, index)
    require_drawable("nodes", num_nodes := num_nodes_of(sample))
    (inputs, hints, lengths), outputs = to_host(to_dense(sample, given_as))
    output_names = {probe.name for probe in outputs}
    if missing := sorted(set(names_in(spec, Stage.OUTPUT)) - output_names):
        raise ValueError(f"The batch lacks {name}'s outputs {missing}. Is it another algorithm's?")
    names = [str(label) for label in (range(num_nodes) if labels is None else labels)]
    if len(names) != num_nodes:
        raise ValueError(f"There are {len(names)} labels for {num_nodes} nodes. Give one each.")
    kinds: dict[str, tuple[str, str]] = {}

    def read(probes: Iterable[DataPoint], *lane: slice | int) -> Frame:
        frame = {}
        for probe, type_, values in _decoded({p.name: p for p in probes}):
            stem = probe.name.removesuffix("_h")
            shown = stem if stem in output_names else probe.name
            kinds[shown], frame[shown] = (probe.location, type_), values[lane]
        return frame

    results, steps, given = read(outputs, 0), read(hints, slice(None), 0), read(inputs, 0)
    return Story(name, algorithm, num_nodes, int(lengths[0]), kinds, given, steps, results, names)


def _decoded(probes: dict[str, DataPoint]) -> Iterable[tuple[DataPoint, str, np.ndarray]]:
    """Each probe's values as numbers or indices, and its type, with all pointers made alike."""
    cycles = [name for name, probe in probes.items() if probe.type_ == Type.PERMUTATION_POINTER]
    heads = {name: probes.pop(f"{name}_mask", None) for name in cycles}
    for name, probe in probes.items():
        data = probe.data
        if probe.type_ == Type.SCALAR:
            yield probe, probe.type_, data
        elif probe.type_ == Type.MASK:
            yield probe, probe.type_, data.astype(int)
        elif probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
            masked = data.min(axis=-1) == OutputClass.MASKED
            yield probe, probe.type_, np.where(masked, -1, data.argmax(axis=-1))
        elif probe.type_ in (Type.POINTER, Type.SHOULD_BE_PERMUTATION):
            yield probe, Type.POINTER, data.astype(int)
        else:
            head = heads.get(name)
            yield probe, Type.POINTER, opened(data, head.data) if head else data.argmax(axis=-1)
