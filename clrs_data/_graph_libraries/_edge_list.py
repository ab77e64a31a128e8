"""A batch as one sparse graph, for models that pass messages along edges."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data._batches import require_pointers_fit
from clrs_data.samplers.runtime import checks
from clrs_data.specs import (
    EDGE_INPUTS,
    NODE_INDEX_TYPES,
    NODE_MASK,
    RECEIVERS,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Spec,
    Stage,
    Type,
    edge_mask_of,
    is_chunk,
    node_mask_of,
    num_nodes_of,
)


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
        self, to_tensor: Callable[[np.ndarray], Any], *, layout: str = "index"
    ) -> list[dict[str, Any]]:
        """The arguments of one PyTorch Geometric `Data` per graph. Pass `torch.from_numpy`.

        Each has `num_nodes`, `edge_index` `[2, edges]`, `lengths` `[1]` and the probes. PyG offsets
        what is named like an index and joins it along the last axis, and joins all else along the
        first. So a pointer `pi` is named `pi_index`, and a hint is `[T, n]` if it is a pointer and
        `[n, T, ...]` if not, with the edges or 1 in place of `n` at the other locations.

        With `layout="salsa"` they are SALSA-CLRS's instead: a node pointer is a mask on the edges,
        hints are cut at the graph's `length`, and `inputs`, `hints` and `outputs` list the names.
        """
        if layout not in ("index", "salsa"):
            raise ValueError(checks.unknown("layout", layout, ["index", "salsa"]))
        for name, (_, _, type_) in self.spec.items():
            offset_by_pyg = "index" in name or name == "face"
            if "batch" in name or (offset_by_pyg and type_ not in NODE_INDEX_TYPES):
                raise ValueError(f"PyG would shift the probe {name!r} for its name. Rename it.")
        graphs = map(self._pyg_graph, range(len(self.lengths)))
        return [
            {
                name: to_tensor(x.copy()) if isinstance(x, np.ndarray) else x
                for name, x in graph.items()
            }
            for graph in (
                graphs if layout == "index" else (_salsa_data(g, self.spec) for g in graphs)
            )
        ]

    def _pyg_graph(self, graph: int) -> dict[str, Any]:
        first, end = np.searchsorted(self.node_graph, [graph, graph + 1]).tolist()
        n = end - first
        edges = slice(*np.searchsorted(self.senders, [first, first + n]))
        parts: dict[str, slice] = {
            Location.NODE: slice(first, first + n),
            Location.EDGE: edges,
            Location.GRAPH: slice(graph, graph + 1),
        }
        arrays = {
            "edge_index": np.stack([self.senders[edges], self.receivers[edges]]) - first,
            "lengths": self.lengths[parts[Location.GRAPH]],
        }
        for name, data in (self.inputs | self.hints | self.outputs).items():
            stage, location, type_ = self.spec[name]
            part = (data.swapaxes(0, 1) if stage == Stage.HINT else data)[parts[location]]
            if type_ in NODE_INDEX_TYPES:
                name, part = f"{name}_index", part.T - first
            arrays[name] = part
        return {"num_nodes": n} | arrays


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
    if is_chunk(feedback):
        raise TypeError("A chunk's graphs change from row to row. Pass whole trajectories.")
    (inputs, hints, lengths), outputs = feedback = jax.device_get(feedback)
    require_pointers_fit(feedback)
    real = node_mask_of(feedback)
    listed = edge_mask_of(feedback)
    layout = {NODE_MASK, *(() if listed is None else EDGE_INPUTS)}
    inputs = tuple(probe for probe in inputs if probe.name not in layout)
    stages = {Stage.INPUT: inputs, Stage.HINT: hints, Stage.OUTPUT: outputs}
    probes = [(stage, probe) for stage, probes in stages.items() for probe in probes]
    batch_size, n = len(lengths), _num_nodes(probes) if listed is None else num_nodes_of(feedback)
    real = np.ones((batch_size, n), bool) if real is None else real
    if listed is None:
        pairs = _listed_pairs(probes, (batch_size, n, n)) & real[:, :, None] & real[:, None, :]
        edges = graph, tail, head = np.nonzero(pairs)
    else:
        edges = np.nonzero(listed)
        graph, tail, head = edges[0], *(feedback.probe(x).data[edges] for x in (SENDERS, RECEIVERS))
    node_graph, node = np.nonzero(real)
    first = np.searchsorted(node_graph, np.arange(batch_size))
    places: dict[str, tuple[Any, ...]] = {
        Location.NODE: (node_graph, node),
        Location.EDGE: edges,
        Location.GRAPH: (np.arange(batch_size),),
    }

    def joined(stage: Stage, probe: DataPoint) -> np.ndarray:
        place = places[probe.location]
        data = np.ascontiguousarray(_in_time(stage, probe)[:, *place])
        if probe.type_ in NODE_INDEX_TYPES:
            data = data.astype(np.int64) + first[place[0]]
        return data if stage == Stage.HINT else data[0]

    named = {stage: {each.name: joined(stage, each) for each in stages[stage]} for stage in stages}
    return EdgeList(
        senders=first[graph] + tail,
        receivers=first[graph] + head,
        node_graph=node_graph.copy(),
        inputs=named[Stage.INPUT],
        hints=named[Stage.HINT],
        outputs=named[Stage.OUTPUT],
        lengths=lengths.astype(np.int64),
        spec={probe.name: (stage, probe.location, probe.type_) for stage, probe in probes},
    )


def _in_time(stage: Stage, probe: DataPoint) -> np.ndarray:
    """`[T, B, ...]`, with one row for an input or an output."""
    return probe.data if stage == Stage.HINT else probe.data[None]


def _num_nodes(probes: list[tuple[Stage, DataPoint]]) -> int:
    for stage, probe in probes:
        if probe.location != Location.GRAPH:
            return _in_time(stage, probe).shape[2]
    raise ValueError("The batch has no probe on nodes or edges, so it has no graph to list.")


def _listed_pairs(probes: list[tuple[Stage, DataPoint]], shape: tuple[int, ...]) -> np.ndarray:
    """`[B, n, n]`. Listing just the pairs that outputs use would give the answer away."""
    on_edges = [(stage, probe) for stage, probe in probes if probe.location == Location.EDGE]
    given = [_holds_value(stage, probe) for stage, probe in on_edges if stage == Stage.INPUT]
    if given:
        edges = np.any(given, axis=0)
        needed = np.any([_holds_value(*each) for each in on_edges], axis=0)
        for listed in (edges, edges | edges.mT):
            if not (needed & ~listed).any():
                return listed
    return np.ones(shape, bool)


def _holds_value(stage: Stage, probe: DataPoint) -> np.ndarray:
    """`[B, n, n]`: the pairs on which an edge probe is ever neither zero nor masked."""
    rows = _in_time(stage, probe)
    holds = np.full(rows.shape[1:], probe.type_ in NODE_INDEX_TYPES)  # Zero is a node too.
    maskable = probe.type_ in (Type.MASK, Type.CATEGORICAL)
    for row in rows:
        holds |= (row != 0) & (row != OutputClass.MASKED) if maskable else row != 0
    return np.max(holds, axis=tuple(range(3, holds.ndim)))  # Over any classes.


def _salsa_data(graph: dict[str, Any], spec: Spec) -> dict[str, Any]:
    """One graph as SALSA-CLRS's models take it, from the default layout of `pyg_graphs`."""
    (senders, receivers), length = graph["edge_index"], int(graph["lengths"][0])
    data = {
        "num_nodes": graph["num_nodes"],
        "edge_index": graph["edge_index"],
        "length": np.array(length),
    }
    data |= {"inputs": [], "hints": [], "outputs": []}
    if "A" in spec and not np.isin(graph["A"], (0, 1)).all():
        data["weights"] = graph["A"] + (senders == receivers)
    for name, (stage, location, type_) in spec.items():
        if name in ("A", "adj"):
            continue
        values = graph[f"{name}_index"].T if type_ in NODE_INDEX_TYPES else graph[name]
        if stage == Stage.HINT:
            if values.shape[1] < length:
                raise ValueError(f"{name!r} is cut after {values.shape[1]} rows. Raise max_steps.")
            values = values[:, :length]
        elif type_ == Type.SCALAR and values.ndim == 2:  # A column for each row.
            values = values.take(np.arange(length), axis=1, mode="clip")
        if type_ in NODE_INDEX_TYPES and location == Location.NODE:
            marked = (receivers == values[senders].T).T
            if marked.sum() != values.size:
                raise ValueError(
                    f"{name!r} points where there is no edge, which SALSA-CLRS's layout cannot "
                    "hold. Use the default layout."
                )
            values = marked
        is_one_value = location == Location.GRAPH and stage != Stage.HINT
        data[name] = np.array(values[0] if is_one_value else values, np.float32)
        if not (stage == Stage.INPUT and location == Location.GRAPH):
            data[f"{stage}s"].append(name)
    return data
