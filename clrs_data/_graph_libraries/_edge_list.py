"""A batch as one sparse graph, for models that pass messages along edges."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data._batches import Batch, shifted
from clrs_data._graph_libraries import _pyg
from clrs_data._graph_libraries._layouts import LAYOUTS, in_edge_list_layout
from clrs_data._graph_libraries._numbering import Numbering, named_arrays, probe_named
from clrs_data._graph_libraries._pairs import pairs_to_list, with_rows
from clrs_data.samplers.runtime import checks
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    RECEIVERS,
    SENDERS,
    Feedback,
    Location,
    Spec,
    Stage,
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
        The mask is 1 on the edge (u, v) where u points to v.

        `from_edge_list` takes the same `layout`, for a model's outputs.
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

    A sparse batch keeps its own edges. A dense batch's edges follow from its inputs and its
    algorithm, so they are the same when the answers are withheld or the hints are left out:

    | The algorithm has | The list has | For example |
    |---|---|---|
    | No hint or output on edges | The pairs where an edge input is nonzero | bfs, dijkstra |
    | Some that keep to the edges | Those pairs and their reverses | bridges, the flows |
    | Others, or no edge input | All pairs | floyd_warshall, the sorts |

    `inputs["adj"]` marks the graph's own edges, with a self loop on every node. The three
    algorithms for strong components share their inputs and outputs, so all three list reverses.
    The edge probes of your own algorithm count as keeping to the edges if it has `takes_edge_list`.

    No value is dropped but zeros and masked entries. So hints that the inputs and outputs do not
    foretell may add pairs, as `reverse_pointers` does for a pointer that follows no edge.

    Args:
      feedback: Inputs and outputs `[B, ...]` and hints `[T, B, ...]`.
    """
    batch = _on_host(feedback, "to_edge_list")
    numbering = _numbering_of(batch)
    # The first index of each place is its graph.
    places = {location: np.nonzero(kept) for location, kept in numbering.kept.items()}
    first_node = np.array(numbering.first_node, np.int64)
    senders, receivers = _edge_index(batch, numbering)

    probes = [
        (stage, probe)
        for stage, probe in batch.staged_probes()
        if probe.name not in batch.layout.framing_inputs
    ]
    joined: dict[str, dict[str, np.ndarray]] = {stage: {} for stage in Stage}
    for stage, probe in probes:
        place = places[probe.location]
        index: tuple[slice | np.ndarray, ...] = (slice(None), *place)
        data = np.ascontiguousarray(with_rows(stage, probe)[index])
        if probe.type_ in NODE_INDEX_TYPES:
            data = shifted(data.astype(np.int64), first_node[place[0]])
        joined[stage][probe.name] = data if stage == Stage.HINT else data[0]

    return EdgeList(
        senders=senders,
        receivers=receivers,
        node_graph=places[Location.NODE][0].copy(),
        inputs=joined[Stage.INPUT],
        hints=joined[Stage.HINT],
        outputs=joined[Stage.OUTPUT],
        lengths=np.array(batch.lengths, np.int64),
        spec={probe.name: (stage, probe.location, probe.type_) for stage, probe in probes},
    )


def from_edge_list(
    feedback: Feedback, values: Mapping[str, object], *, layout: str | None = None
) -> dict[str, np.ndarray]:
    """The inverse of `to_edge_list`: a model's predictions or logits, laid out as the batch is.

    A pointer is integers in the joined numbering, or floating logits with a last axis of the
    batch's `n`. A node's pointer may instead have one logit for each edge.

    | `layout` | As in | A hint's `T` is | Edge (u, v) scores that |
    |---|---|---|---|
    | "edge_list" | An `EdgeList` | First | v points to u |
    | "index" | `pyg_graphs` | First for a pointer, and else second | v points to u |
    | "salsa" | `pyg_graphs(layout="salsa")` | Second | u points to v |

    Args:
      feedback: The batch that `to_edge_list` was given.
      values: Arrays or PyTorch tensors by the name of their probe, with a row for each of the
        joined graph's nodes, edges or graphs.
      layout: The layout that the model works in. Logits on edges need it, and so does a hint with
        two equally long first axes. Without it, a hint has `T` first.

    Returns:
      NumPy arrays `[B, ...]`, or `[T, B, ...]` for hints: predictions for `Scores.of`, or logits
      for `supervision.predictions`. They are zero on the padding and on pairs that are not listed,
      where a pointer's logit is minus infinity. A pointer into another graph becomes -1.

    Examples:
      >>> batch = cd.trace("bfs", A=[[[0, 1], [1, 0]]] * 2, s=[0, 1])
      >>> cd.from_edge_list(batch, {"pi": [0, 0, 3, 3]})["pi"].tolist()
      [[0, 0], [1, 1]]
    """
    if layout is not None and layout not in LAYOUTS:
        raise ValueError(checks.unknown("layout", layout, LAYOUTS))
    batch = _on_host(feedback, "from_edge_list")
    numbering = _numbering_of(batch)
    edge_index = _edge_index(batch, numbering)
    hint_names = {probe.name for probe in batch.hints}
    by_sample = {}
    for name, given in jax.device_get(named_arrays(values)).items():
        probe = probe_named(batch, name)
        is_hint = name in hint_names
        joined = in_edge_list_layout(probe, is_hint, given, layout, edge_index)
        data = numbering.taken_apart(probe, joined, time_axis=0 if is_hint else None)
        by_sample[name] = np.ascontiguousarray(data)
    return by_sample


def _on_host(feedback: Feedback, caller: str) -> Batch:
    """A batch of whole trajectories on graphs, in NumPy."""
    batch = jax.device_get(Batch.of_whole(feedback, caller))
    if not batch.layout.n:
        raise ValueError("The batch has no probe on nodes or edges, so it has no graph to list.")
    return batch


def _numbering_of(batch: Batch) -> Numbering:
    real = np.ones((len(batch.lengths), batch.layout.n), bool)
    if batch.layout.padded:
        real = np.asarray(batch.real_nodes)
    edges = np.asarray(batch.listed_edges) if batch.layout.sparse else pairs_to_list(batch, real)
    return Numbering.exact(real, edges)


def _edge_index(batch: Batch, numbering: Numbering) -> np.ndarray:
    """The joined graph's senders and receivers, `[2, E]`."""
    places = np.nonzero(numbering.kept[Location.EDGE])
    if batch.layout.sparse:
        ends = [batch.feedback.probe(name).data[places] for name in (SENDERS, RECEIVERS)]
    else:
        ends = list(places[1:])
    graphs = places[0]
    return np.array(numbering.first_node, np.int64)[graphs] + np.stack(ends)
