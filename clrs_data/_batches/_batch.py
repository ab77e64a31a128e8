"""`Batch`: a `Feedback` from any source, converted and checked in this one place.

A *lane* is one of a batch's `B` places, and a *row* is one step of a trajectory. A *whole* batch
has one trajectory in each lane. A *chunk* has a fixed number of rows, in which each lane runs one
trajectory after another. The *markers* say where trajectories end: `lengths` in a whole batch, and
`is_first` and `is_last` in a chunk.
"""

import dataclasses
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import PartitionSpec

from clrs_data._batches._frames import Frame, require_indices_fit
from clrs_data._batches._meshes import split_as
from clrs_data._batches._recognising import algorithms_fitting, named_algorithm
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.sources import Task
from clrs_data.specs import (
    RECEIVERS,
    SENDERS,
    AnyArray,
    DataPoint,
    Features,
    Feedback,
    Layout,
    Stage,
    Trajectory,
    as_feedback,
    probes_by_stage,
)

Result = TypeVar("Result")


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Batch:
    """A batch, a chunk or a single sample, with what is known about it. It is a pytree.

    Public functions call `Batch.of` on entry, and hand the result to everything that follows.

    Attributes:
      feedback: The data, in our own containers.
      layout: Its axes.
      algorithm: The one that the user named, if any.
    """

    feedback: Feedback
    layout: Layout = dataclasses.field(metadata={"static": True})
    algorithm: Algorithm | None = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(cls, given: "Feedback | Batch", algorithm: str | Task | None = None) -> Self:
        """Reads our `Feedback` or dm-clrs's. It looks at shapes and dtypes only.

        Raises:
          TypeError: If it is no `Feedback`.
          ValueError: If a pointer's dtype cannot hold every node, or if the probes are not those of
            `algorithm`.
        """
        if isinstance(given, cls) and algorithm is None:
            return given
        feedback = as_feedback(given.feedback if isinstance(given, Batch) else given)
        named = None if algorithm is None else named_algorithm(feedback, algorithm)
        batch = cls(feedback, Layout.of(feedback), named)
        for _, probe in batch.staged_probes():
            require_indices_fit(probe, batch.layout.n)
        return batch

    @classmethod
    def of_whole(
        cls, given: "Feedback | Batch", caller: str, algorithm: str | Task | None = None
    ) -> Self:
        """As `of`, but refuses a chunk, with an error that names the function `caller`."""
        batch = cls.of(given, algorithm)
        batch.layout.require_whole(caller)
        return batch

    @property
    def inputs(self) -> Trajectory:
        return self.feedback.features.inputs

    @property
    def hints(self) -> Trajectory:
        return self.feedback.features.hints

    @property
    def outputs(self) -> Trajectory:
        return self.feedback.outputs

    @property
    def lengths(self) -> AnyArray:
        """The rows of each trajectory, `[B]`. A chunk has none."""
        return self.feedback.features.lengths

    def probes(self, stage: str) -> Trajectory:
        """The inputs, the hints or the outputs."""
        return probes_by_stage(self.feedback)[Stage(stage)]

    def staged_probes(self) -> Iterator[tuple[Stage, DataPoint]]:
        """Each probe with its stage: the inputs, then the hints, then the outputs."""
        for stage, probes in probes_by_stage(self.feedback).items():
            for probe in probes:
                yield stage, probe

    def possible_algorithms(self) -> list[Algorithm]:
        """The algorithm that the user named, or else all those whose probes fit."""
        return [self.algorithm] if self.algorithm else algorithms_fitting(self.feedback)

    @property
    def real_nodes(self) -> AnyArray | None:
        """Booleans `[..., n]` that are false on the padding, or None if there is none."""
        return self.layout.real_nodes(self.feedback)

    @property
    def listed_edges(self) -> AnyArray | None:
        """Booleans `[..., E]` that are false on the spare edges, or None in a dense batch."""
        return self.layout.listed_edges(self.feedback)

    @property
    def frame(self) -> Frame:
        """The masks of real nodes and edges, and the edge list, with an input's leading axes."""
        real = self.real_nodes
        if real is None:
            real = jnp.ones((*self.layout.leading_shape(Stage.INPUT), self.layout.n), bool)
        if not self.layout.sparse:
            return Frame(real)
        senders = self.feedback.probe(SENDERS).data.astype(jnp.int32)
        receivers = self.feedback.probe(RECEIVERS).data.astype(jnp.int32)
        return Frame(real, self.listed_edges, senders, receivers)

    @property
    def live(self) -> Array:
        """Booleans `[T, B]` that are true on the rows which belong to a trajectory."""
        return self.layout.live_rows(self.feedback)

    def supervised(self, stage: str) -> Array:
        """Booleans with a stage's leading axes: where its probes count in a loss or a score.

        Outputs count once a trajectory. Hints count on every row but its first, which is given.
        """
        features = self.feedback.features
        if self.layout.chunked:
            if stage == Stage.OUTPUT:
                return features.is_last > 0
            return self.live & (features.is_first == 0)
        if stage == Stage.OUTPUT:
            return jnp.ones_like(features.lengths, bool)
        row = np.arange(self.layout.rows).reshape(-1, *[1] * len(self.layout.lanes))
        return self.live & (row > 0)

    def sharding(self, stage: str) -> PartitionSpec:
        """How a mesh's explicit axes split the leading axes of a stage's probes."""
        of_markers = jax.typeof(self.feedback.features[-1]).sharding.spec
        if self._has_more_axes_than_inputs(stage):
            return PartitionSpec(None, *of_markers)
        return PartitionSpec(*of_markers)

    def per_sample(self, stage: str, function: Callable[..., Result], *arrays: object) -> Result:
        """Maps `function(frame, *arrays)` over the leading axes of a stage. Call it under `jit`."""
        for _ in self.layout.leading_axes(Stage.INPUT):
            function = jax.vmap(function)
        if self._has_more_axes_than_inputs(stage):  # All rows share one frame.
            function = jax.vmap(function, in_axes=(None, *[0] * len(arrays)))
        return split_as(self.sharding(stage), function)(self.frame, *arrays)

    def replace(
        self,
        *,
        inputs: Trajectory | None = None,
        hints: Trajectory | None = None,
        outputs: Trajectory | None = None,
    ) -> Self:
        """The batch with other probes in the stages that are given."""
        features = self.feedback.features._replace(
            inputs=self.inputs if inputs is None else inputs,
            hints=self.hints if hints is None else hints,
        )
        return self._with_feedback(Feedback(features, self.outputs if outputs is None else outputs))

    def map(
        self,
        function: Callable[[DataPoint, tuple[str, ...]], AnyArray],
        markers: Callable[[AnyArray], AnyArray] = lambda marker: marker,
    ) -> Self:
        """The batch in which each probe's data is `function(probe, the names of its axes)`.

        `markers` is applied to `lengths`, or to `is_first` and `is_last`.
        """

        def mapped(stage: Stage) -> Trajectory:
            return tuple(
                dataclasses.replace(probe, data=function(probe, self.layout.axes(stage, probe)))
                for probe in self.probes(stage)
            )

        features = self.feedback.features
        features = features._make(
            [mapped(Stage.INPUT), mapped(Stage.HINT), *map(markers, features[2:])]
        )
        return self._with_feedback(Feedback(features, mapped(Stage.OUTPUT)))

    def take(self, **slices: slice | AnyArray) -> Self:
        """Indexes the axes that `Layout` names, as in `take(B=slice(4), n=slice(8))`.

        An index may be an array of integers, if all the others are slices.
        """

        def indexed(values: AnyArray, axes: tuple[str, ...]) -> AnyArray:
            return values[tuple(slices.get(axis, slice(None)) for axis in axes)]

        marker_axes = self.layout.leading_axes(Stage.INPUT)
        return self.map(
            lambda probe, axes: indexed(probe.data, axes),
            markers=lambda marker: indexed(marker, marker_axes),
        )

    def row(self, number: int | Array) -> "Row":
        """One row's inputs and hints, each `[B, ...]`. `number` may be traced."""
        inputs = self.inputs
        marker = self.feedback.features[-1]
        if self.layout.chunked:
            inputs, marker = jax.tree.map(lambda x: x[number], (inputs, marker))
        problems = Batch(
            Feedback(Features(inputs, (), marker), ()),
            dataclasses.replace(self.layout, chunked=False, rows=0),
            self.algorithm,
        )
        return Row(problems, jax.tree.map(lambda x: x[number], self.hints))

    def _with_feedback(self, feedback: Feedback) -> Self:
        return dataclasses.replace(self, feedback=feedback, layout=Layout.of(feedback))

    def _has_more_axes_than_inputs(self, stage: str) -> bool:
        """Whether these are the hints of whole trajectories, which alone have rows."""
        return self.layout.has_rows(stage) and not self.layout.has_rows(Stage.INPUT)


class Row(NamedTuple):
    """One row of a batch or a chunk.

    Attributes:
      problems: The inputs, as a whole batch without hints or outputs. Its `lengths` are any one of
        the markers, and serve only to carry the lanes' shape and sharding.
      hints: The row's hints, shaped as inputs are.
    """

    problems: Batch
    hints: Trajectory
