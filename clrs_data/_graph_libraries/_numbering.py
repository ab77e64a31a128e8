"""Where a batch's nodes and edges go in one joined graph, and the way back from there."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np

from clrs_data._batches import Batch, require_indices_fit, where_entries
from clrs_data.samplers.runtime import namespace_of
from clrs_data.specs import NODE_INDEX_TYPES, AnyArray, DataPoint, Location, Type, as_array


class Numbering(NamedTuple):
    """The order of a joined graph: the kept entries of one graph after another's.

    It works in NumPy, and in JAX under `jit`.

    Attributes:
      kept: For each location, booleans `[B, ...]` that are true on what the joined graph has.
      num_rows: For each location, the first axis of a joined array. Any spare rows come last.
      n_node: How many nodes each graph has, `[B]`.
      first_node: Each graph's first node in the joined numbering, `[B]`.
    """

    kept: dict[str, AnyArray]
    num_rows: dict[str, int]
    n_node: AnyArray
    first_node: AnyArray

    @classmethod
    def exact(cls, nodes: np.ndarray, edges: np.ndarray) -> Self:
        """The numbering with no spare row, of nodes `[B, n]` and edges `[B, E]` or `[B, n, n]`."""
        return cls._of(nodes, edges, int(nodes.sum()), int(edges.sum()), len(nodes))

    @classmethod
    def padded(cls, nodes: AnyArray, edges: AnyArray) -> Self:
        """The numbering of static size, in which one more graph owns a node and the padding."""
        return cls._of(nodes, edges, nodes.size + 1, edges.size, len(nodes) + 1)

    @classmethod
    def _of(
        cls, nodes: AnyArray, edges: AnyArray, num_nodes: int, num_edges: int, num_graphs: int
    ) -> Self:
        graphs = np.ones(len(nodes), bool)
        n_node = nodes.sum(1, dtype=np.int32)
        return cls(
            kept={Location.NODE: nodes, Location.EDGE: edges, Location.GRAPH: graphs},
            num_rows={
                Location.NODE: num_nodes,
                Location.EDGE: num_edges,
                Location.GRAPH: num_graphs,
            },
            n_node=n_node,
            first_node=n_node.cumsum(dtype=np.int32) - n_node,
        )

    def taken_apart(self, probe: DataPoint, joined: AnyArray, time_axis: int | None) -> AnyArray:
        """A probe's values or logits on the joined graph, laid out as the batch's are.

        Args:
          probe: The batch's own probe.
          joined: An array with a row for each node, edge or graph. Integers for a pointer are nodes
            in the joined numbering, and floats are its logits.
          time_axis: Where `joined` has a hint's `T`: 0 or 1. None for any other probe.

        Returns:
          `[B, ...]`, or `[T, B, ...]` for a hint.
        """
        xp = namespace_of((self.kept, joined))
        is_pointer = probe.type_ in NODE_INDEX_TYPES
        is_logits = is_pointer and jnp.issubdtype(joined.dtype, jnp.floating)
        has_more_axes = joined.ndim > (1 if time_axis is None else 2)
        scores_edges = is_logits and probe.location == Location.NODE and not has_more_axes
        location = Location.EDGE if scores_edges else probe.location
        self._require_rows(probe, joined.shape, location, time_axis)

        # The row of zeros lets a graph without edges be indexed too.
        rows = joined.swapaxes(0, 1) if time_axis == 0 else joined
        rows = xp.concatenate([xp.zeros((1, *rows.shape[1:]), rows.dtype), rows])
        kept = self.kept[location]
        data = rows[kept.cumsum().reshape(kept.shape)]
        if is_pointer and not is_logits:
            all_nodes = min(self.num_rows[Location.NODE], self.kept[Location.NODE].size)
            require_indices_fit(dataclasses.replace(probe, data=joined), all_nodes)
            data = self._within_own_graph(data)

        if scores_edges and kept.ndim == 3:
            # Edge (u, v) scores that v points to u, and a dense batch has that logit at [v, u].
            data = where_entries(kept, data, np.array(-np.inf, data.dtype)).swapaxes(1, 2)
            kept = self.kept[Location.NODE]
        data = where_entries(kept, data, np.zeros((), data.dtype))
        return data if time_axis is None else xp.moveaxis(data, self.kept[location].ndim, 0)

    def _within_own_graph(self, pointers: AnyArray) -> AnyArray:
        """Joined pointers `[B, ...]` in their graphs' numbering, or -1 if they leave those."""
        first = by_graph(self.first_node, pointers)
        is_inside = (first <= pointers) & (pointers < first + by_graph(self.n_node, pointers))
        return namespace_of(pointers).where(is_inside, pointers - first, -1).astype(np.int32)

    def _require_rows(
        self, probe: DataPoint, shape: tuple[int, ...], location: str, time_axis: int | None
    ) -> None:
        """Refuses a shape that does not begin with the joined graph's rows, and a hint's `T`."""
        axes: list[int | str] = [self.num_rows[location]]
        if time_axis is not None:
            axes.insert(time_axis, "T")
        row_axis = 1 if time_axis == 0 else 0
        if len(shape) >= len(axes) and shape[row_axis] == axes[row_axis]:
            return
        message = (
            f"{probe.name!r} has shape {shape}, and must have a row for each {location} of the "
            f"joined graph: [{', '.join(map(str, axes))}, ...]."
        )
        if probe.type_ in NODE_INDEX_TYPES:
            message += " Only integers are pointers, and floats are their logits."
        if time_axis == 0:
            message += " For a model on pyg_graphs, pass their layout=, which may have T second."
        raise ValueError(message)


def by_graph(numbers: AnyArray, like: AnyArray) -> AnyArray:
    """A number for each graph, `[B]`, shaped to broadcast against an array `[B, ...]`."""
    return numbers.reshape(-1, *[1] * (like.ndim - 1))


def named_arrays(values: Mapping[str, object]) -> dict[str, AnyArray]:
    """A user's arrays or tensors by the name of their probe, as arrays."""
    if not isinstance(values, Mapping):
        raise TypeError(f"values must be a dict by probe name, got {type(values).__name__}.")
    return {name: as_array(joined) for name, joined in values.items()}


def probe_named(batch: Batch, name: str) -> DataPoint:
    """One of the batch's probes, or its `lengths`, which a joined graph has beside them."""
    if name == "lengths":
        return DataPoint(name, Location.GRAPH, Type.SCALAR, batch.lengths)
    return batch.feedback.probe(name)
