"""A batch as one sparse graph, for models that pass messages along edges."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data._batches import Batch, shifted
from clrs_data._graph_libraries import _pyg
from clrs_data.samplers.runtime import checks
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    RECEIVERS,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Spec,
    Stage,
    Type,
)

_PYG_LAYOUTS = {"index": _pyg.index_layout, "salsa": _pyg.salsa_layout}


class EdgeList(NamedTuple):
    """`B` graphs of `n` nodes as one graph, in which node `i` of graph `b` is `b * n + i`.

    Padding is left out, so with mixed sizes each graph's nodes follow those of the one before.

    Arrays are writable NumPy copies, and indices and pointers are int64. A probe's first axis is
    `B * n` on nodes, `E` on edges and `B` on graphs; hints have `T` before it.

    Attributes:
      senders: `[E]`, ascending. Edge `e` is the dense entry `[senders[e], receivers[e]]`.
      receivers: `[E]`.
      node_graph: `[B * n]`, the graph that each node belongs to.
      inputs: By name.
      hints: By name. Past a graph's length they are zero, and pointers name its first node.
      outputs: By name.
      lengths: `[B]`.
      spec: The stage, location and type of each probe.
    """

    senders: np.ndarray
    receivers: np.ndarray
    node_graph: np.ndarray
    inputs: dict[str, np.ndarray]
    hints: dict[str, np.ndarray]
    outputs: dict[str, np.ndarray]
    lengths: np.ndarray
    spec: Spec

    def pyg_graphs(
        self, to_tensor: Callable[[np.ndarray], object], *, layout: str = "index"
    ) -> list[dict[str, Any]]:
        """The arguments of one PyTorch Geometric `Data` per graph. Pass `torch.from_numpy`.

        Each has `num_nodes`, `edge_index` `[2, edges]`, `lengths` `[1]` and the probes. PyG offsets
        what is named like an index and joins it along the last axis, and joins all else along the
        first. So a pointer `pi` is named `pi_index`, and a hint is `[T, n]` if it is a pointer and
        `[n, T, ...]` if not, with the edges or 1 in place of `n` at the other locations.

        With `layout="salsa"` they are SALSA-CLRS's instead: a node pointer is a mask on the edges,
        hints are cut at the graph's `length`, and `inputs`, `hints` and `outputs` list the names.
        """
        if layout not in _PYG_LAYOUTS:
            raise ValueError(checks.unknown("layout", layout, _PYG_LAYOUTS))
        _pyg.require_names_are_safe(self.spec)

        def converted(value: object) -> object:
            return to_tensor(value.copy()) if isinstance(value, np.ndarray) else value

        graphs = []
        for number in range(len(self.lengths)):
            data = _PYG_LAYOUTS[layout](self._graph(number), self.spec)
            graphs.append({name: converted(value) for name, value in data.items()})
        return graphs

    def _graph(self, number: int) -> _pyg.Graph:
        """One graph's part of every array, with its nodes numbered from 0 again."""
        first, end = np.searchsorted(self.node_graph, [number, number + 1]).tolist()
        edges = slice(*np.searchsorted(self.senders, [first, end]))
        parts: dict[str, slice] = {
            Location.NODE: slice(first, end),
            Location.EDGE: edges,
            Location.GRAPH: slice(number, number + 1),
        }
        probes = {}
        for name, data in (self.inputs | self.hints | self.outputs).items():
            stage, location, type_ = self.spec[name]
            rows_second = data.swapaxes(0, 1) if stage == Stage.HINT else data
            part = rows_second[parts[location]]
            probes[name] = shifted(part, -first) if type_ in NODE_INDEX_TYPES else part
        edge_index = np.stack([self.senders[edges], self.receivers[edges]]) - first
        return _pyg.Graph(end - first, edge_index, int(self.lengths[number]), probes)


def to_edge_list(feedback: Feedback) -> EdgeList:
    """Joins a batch of whole trajectories into one sparse graph, on the host.

    The edges are the pairs where an edge input is nonzero: for the built-in algorithms `adj`,
    which includes a self loop on every node. No value is dropped but zeros and masked entries.
    Where a hint or an output holds more, the reversed edges are listed too, and failing that all
    pairs of nodes, as for floyd_warshall. `inputs["adj"]` then marks the graph's own edges. A
    sparse batch keeps its own list.

    Args:
      feedback: Inputs and outputs `[B, ...]` and hints `[T, B, ...]`.
    """
    batch = jax.device_get(Batch.of_whole(feedback, "to_edge_list"))
    if not batch.layout.n:
        raise ValueError("The batch has no probe on nodes or edges, so it has no graph to list.")
    batch_size = len(batch.lengths)
    real = batch.real_nodes
    if real is None:
        real = np.ones((batch_size, batch.layout.n), bool)
    probes = [
        (stage, probe)
        for stage, probe in batch.staged_probes()
        if probe.name not in batch.layout.framing_inputs
    ]

    if batch.layout.sparse:
        edge_places = np.nonzero(batch.listed_edges)
        senders = batch.feedback.probe(SENDERS).data[edge_places]
        receivers = batch.feedback.probe(RECEIVERS).data[edge_places]
    else:
        edge_places = np.nonzero(_pairs_to_list(probes, real))
        _, senders, receivers = edge_places
    node_places = np.nonzero(real)
    places: dict[str, tuple[np.ndarray, ...]] = {  # The first index of each is the graph.
        Location.NODE: node_places,
        Location.EDGE: edge_places,
        Location.GRAPH: (np.arange(batch_size),),
    }
    first_node = np.searchsorted(node_places[0], np.arange(batch_size))

    joined: dict[str, dict[str, np.ndarray]] = {stage: {} for stage in Stage}
    for stage, probe in probes:
        place = places[probe.location]
        index: tuple[slice | np.ndarray, ...] = (slice(None), *place)
        data = np.ascontiguousarray(_with_rows(stage, probe)[index])
        if probe.type_ in NODE_INDEX_TYPES:
            data = shifted(data.astype(np.int64), first_node[place[0]])
        joined[stage][probe.name] = data if stage == Stage.HINT else data[0]

    return EdgeList(
        senders=first_node[edge_places[0]] + senders,
        receivers=first_node[edge_places[0]] + receivers,
        node_graph=node_places[0].copy(),
        inputs=joined[Stage.INPUT],
        hints=joined[Stage.HINT],
        outputs=joined[Stage.OUTPUT],
        lengths=batch.lengths.astype(np.int64),
        spec={probe.name: (stage, probe.location, probe.type_) for stage, probe in probes},
    )


def _with_rows(stage: Stage, probe: DataPoint) -> np.ndarray:
    """A probe's data as `[T, B, ...]`, with one row for an input or an output."""
    return probe.data if stage == Stage.HINT else probe.data[None]


def _pairs_to_list(probes: list[tuple[Stage, DataPoint]], real: np.ndarray) -> np.ndarray:
    """Booleans `[B, n, n]`: the edges, those and their reverses, or all pairs of real nodes.

    It is the first of these that holds every value. Listing just the pairs that the outputs use
    would give the answer away.
    """
    real_pairs = real[:, :, None] & real[:, None, :]
    on_edges = [(stage, probe) for stage, probe in probes if probe.location == Location.EDGE]
    of_inputs = [_holds_value(stage, probe) for stage, probe in on_edges if stage == Stage.INPUT]
    if of_inputs:
        edges = np.any(of_inputs, axis=0)
        needed = np.any([_holds_value(stage, probe) for stage, probe in on_edges], axis=0)
        for pairs in (edges, edges | edges.mT):
            if not (needed & ~pairs).any():
                return pairs & real_pairs
    return real_pairs


def _holds_value(stage: Stage, probe: DataPoint) -> np.ndarray:
    """Booleans `[B, n, n]`: the pairs on which an edge probe is ever neither zero nor masked."""
    rows = _with_rows(stage, probe)
    holds = np.full(rows.shape[1:], probe.type_ in NODE_INDEX_TYPES)  # Zero is a node too.
    can_be_masked = probe.type_ in (Type.MASK, Type.CATEGORICAL)
    for row in rows:
        holds |= (row != 0) & (row != OutputClass.MASKED) if can_be_masked else row != 0
    class_axes = tuple(range(3, holds.ndim))
    return np.max(holds, axis=class_axes)
