"""The axes of a batch: whether it is whole or chunked, dense or sparse, and padded or not."""

import dataclasses
import functools
from typing import Self

import jax.numpy as jnp
from jax import Array

from clrs_data.specs._edges import EDGE_INPUTS, EDGE_MASK
from clrs_data.specs._feedback import (
    AnyArray,
    DataPoint,
    FeaturesChunked,
    Feedback,
    probes_by_stage,
)
from clrs_data.specs._nodes import NODE_MASK, count_node_axes
from clrs_data.specs._vocabulary import NODE_AXES, Location, Stage, Type


@dataclasses.dataclass(frozen=True)
class Layout:
    """What the shapes of a `Feedback` say about it. It is hashable, and holds no array.

    Axes are named "T" for rows, "B" for lanes, "n" for nodes, "E" for a sparse batch's edges, and
    "C" for classes or the entries of a vector.

    Attributes:
      chunked: Whether it is a chunk, in which every probe has rows, and not only the hints.
      lanes: `(B,)`, or `()` for a single sample.
      rows: `T`. It is 0 for whole trajectories without hints.
      n: The size of the node axes, padding included. It is 0 if no probe has one.
      edges: `E` if edge probes are lists, and None if they are matrices.
      padded: Whether the input `node_mask` marks the real nodes.
    """

    chunked: bool
    lanes: tuple[int, ...]
    rows: int
    n: int
    edges: int | None
    padded: bool

    @classmethod
    def of(cls, feedback: Feedback) -> Self:
        """Reads the shapes of one of our own containers. `as_feedback` converts others."""
        features = feedback.features
        chunked = isinstance(features, FeaturesChunked)
        marker_shape = tuple(features[-1].shape)
        if chunked:
            rows = marker_shape[0]
        else:
            rows = features.hints[0].data.shape[0] if features.hints else 0

        shapes = {probe.name: probe.data.shape for probe in features.inputs}
        lists_edges = shapes.keys() >= EDGE_INPUTS.keys()
        is_sparse = lists_edges and len(shapes[EDGE_MASK]) == len(marker_shape) + 1

        unsized = cls(
            chunked=chunked,
            lanes=marker_shape[1:] if chunked else marker_shape,
            rows=rows,
            n=0,
            edges=shapes[EDGE_MASK][-1] if is_sparse else None,
            padded=NODE_MASK in shapes,
        )
        return dataclasses.replace(unsized, n=unsized._count_nodes(feedback))

    @property
    def sparse(self) -> bool:
        """Whether edge probes are lists `[..., E]`."""
        return self.edges is not None

    @property
    def framing_inputs(self) -> set[str]:
        """The inputs that say which nodes and edges there are, and so are no features."""
        return {NODE_MASK, *EDGE_INPUTS} if self.sparse else {NODE_MASK}

    def has_rows(self, stage: str) -> bool:
        """Whether the probes of a stage begin with the axis "T"."""
        return self.chunked or stage == Stage.HINT

    def leading_axes(self, stage: str) -> tuple[str, ...]:
        """The names of the axes that come before one sample's."""
        lanes = ("B",) * len(self.lanes)
        return ("T", *lanes) if self.has_rows(stage) else lanes

    def leading_shape(self, stage: str) -> tuple[int, ...]:
        """The sizes of the axes that come before one sample's."""
        return (self.rows, *self.lanes) if self.has_rows(stage) else self.lanes

    def sample_axes(self, location: str, type_: str = Type.SCALAR) -> tuple[str, ...]:
        """The names of one sample's node or edge axes, for a probe of this location and type."""
        if self.sparse and location == Location.EDGE:
            return ("E",)
        return ("n",) * count_node_axes(location, type_)

    def sample_shape(self, location: str) -> tuple[int, ...]:
        """The shape of one number for each of a sample's nodes, its edges, or its graph."""
        if self.edges is not None and location == Location.EDGE:
            return (self.edges,)
        return (self.n,) * NODE_AXES[location]

    def choice_shapes(self, location: str) -> list[tuple[int, ...]]:
        """The shapes that one sample's scores may have, for the pointers at a location.

        A pointer has a score for each node. In a sparse batch, a node's pointer may instead have
        one for each edge, and that shape comes last.
        """
        among_nodes = (*self.sample_shape(location), self.n)
        if self.edges is not None and location == Location.NODE:
            return [among_nodes, (self.edges,)]
        return [among_nodes]

    def axes(self, stage: str, probe: DataPoint) -> tuple[str, ...]:
        """The name of each axis of a probe, such as `("T", "B", "n", "n")`."""
        known = self.leading_axes(stage) + self.sample_axes(probe.location, probe.type_)
        return known + ("C",) * (probe.data.ndim - len(known))

    def require_whole(self, caller: str) -> None:
        """Refuses a chunk, with an error that names the function `caller`."""
        if self.chunked:
            raise TypeError(
                f"{caller} takes whole trajectories, and this is a chunk, which holds pieces of "
                "them. Pass a batch that is not chunked."
            )

    def real_nodes(self, feedback: Feedback) -> AnyArray | None:
        """Booleans `[..., n]` that are false on the padding, or None if there is none."""
        # `> 0` would transfer the zero to the device.
        return feedback.probe(NODE_MASK).data.astype(bool) if self.padded else None

    def listed_edges(self, feedback: Feedback) -> AnyArray | None:
        """Booleans `[..., E]` that are false on the spare edges, or None in a dense batch."""
        return feedback.probe(EDGE_MASK).data.astype(bool) if self.sparse else None

    def live_rows(self, feedback: Feedback) -> Array:
        """Booleans `[T, B]` that are true on the rows which belong to a trajectory.

        In a chunk only the tail of a finite `chunkify` is dead, and its inputs are all zero.
        """
        features = feedback.features
        if not self.chunked:
            return jnp.asarray(features.live_rows)
        leading = len(self.leading_axes(Stage.INPUT))
        has_values = [
            jnp.any(probe.data != 0, axis=tuple(range(leading, probe.data.ndim)))
            for probe in features.inputs
        ]
        return functools.reduce(jnp.logical_or, has_values, features.is_first > 0)

    def live_nodes(self, feedback: Feedback) -> Array:
        """Booleans `[T, B, n]` that are true on the real nodes of live rows."""
        shape = (*self.leading_shape(Stage.HINT), self.n)
        is_live = jnp.broadcast_to(self.live_rows(feedback)[..., None], shape)
        real = self.real_nodes(feedback)
        return is_live if real is None else is_live & jnp.broadcast_to(real, shape)

    def _count_nodes(self, feedback: Feedback) -> int:
        for stage, probes in probes_by_stage(feedback).items():
            for probe in probes:
                for axis, size in zip(self.axes(stage, probe), probe.data.shape, strict=False):
                    if axis == "n":
                        return size
        return 0
