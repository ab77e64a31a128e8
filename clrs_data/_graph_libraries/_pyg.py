"""One graph of an `EdgeList` as the arguments of a PyTorch Geometric `Data`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from clrs_data.specs import NODE_INDEX_TYPES, Location, Spec, Stage, Type


class Graph(NamedTuple):
    """One sample, with its nodes numbered from 0.

    Attributes:
      num_nodes: How many nodes it has.
      edge_index: Its senders and receivers, `[2, edges]`.
      length: The number of rows in its trajectory.
      probes: By name. The first axis has the nodes, the edges or the one graph, and a hint's `T`
        comes second.
    """

    num_nodes: int
    edge_index: np.ndarray
    length: int
    probes: Mapping[str, np.ndarray]


def require_names_are_safe(spec: Spec) -> None:
    """Refuses a probe to which PyG would add offsets because of its name."""
    for name, (_, _, type_) in spec.items():
        is_named_as_index = "index" in name or name == "face"
        if "batch" in name or (is_named_as_index and type_ not in NODE_INDEX_TYPES):
            raise ValueError(f"PyG would shift the probe {name!r} for its name. Rename it.")


def index_layout(graph: Graph, spec: Spec) -> dict[str, object]:
    """The graph with each pointer named and laid out as an index, which PyG shifts in a batch."""
    data: dict[str, object] = {
        "num_nodes": graph.num_nodes,
        "edge_index": graph.edge_index,
        "lengths": np.array([graph.length], np.int64),
    }
    for name, values in graph.probes.items():
        _, _, type_ = spec[name]
        if type_ in NODE_INDEX_TYPES:
            data[f"{name}_index"] = values.T
        else:
            data[name] = values
    return data


def salsa_layout(graph: Graph, spec: Spec) -> dict[str, object]:
    """The graph as SALSA-CLRS's models take it."""
    names: dict[str, list[str]] = {"inputs": [], "hints": [], "outputs": []}
    data: dict[str, object] = {
        "num_nodes": graph.num_nodes,
        "edge_index": graph.edge_index,
        "length": np.array(graph.length),
        **names,
    }
    if "A" in spec and not np.isin(graph.probes["A"], (0, 1)).all():
        senders, receivers = graph.edge_index
        data["weights"] = graph.probes["A"] + (senders == receivers)
    for name, (stage, location, _) in spec.items():
        if name in ("A", "adj"):
            continue
        data[name] = np.array(_salsa_values(graph, name, spec), np.float32)
        if not (stage == Stage.INPUT and location == Location.GRAPH):
            names[f"{stage}s"].append(name)
    return data


def _salsa_values(graph: Graph, name: str, spec: Spec) -> np.ndarray:
    stage, location, type_ = spec[name]
    values = graph.probes[name]
    if stage == Stage.HINT:
        if values.shape[1] < graph.length:
            raise ValueError(f"{name!r} is cut after {values.shape[1]} rows. Raise max_steps.")
        values = values[:, : graph.length]
    elif type_ == Type.SCALAR and values.ndim == 2:  # A vector gets a column for each row.
        values = values.take(np.arange(graph.length), axis=1, mode="clip")

    if type_ in NODE_INDEX_TYPES and location == Location.NODE:
        return _as_edge_mask(graph, name, values)
    if location == Location.GRAPH and stage != Stage.HINT:
        return values[0]
    return values


def _as_edge_mask(graph: Graph, name: str, pointers: np.ndarray) -> np.ndarray:
    """Node pointers `[n, ...]` as booleans `[edges, ...]`, true from each node to its target."""
    senders, receivers = graph.edge_index
    is_followed = (receivers == pointers[senders].T).T
    if is_followed.sum() != pointers.size:
        raise ValueError(
            f"{name!r} points where there is no edge, which SALSA-CLRS's layout cannot hold. Use "
            "the default layout."
        )
    return is_followed
