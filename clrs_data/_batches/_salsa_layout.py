"""One graph as SALSA-CLRS's models take it."""

from typing import Any

import numpy as np

from clrs_data.specs import NODE_INDEX_TYPES, Location, Spec, Stage, Type


def salsa_data(graph: dict[str, Any], spec: Spec) -> dict[str, Any]:
    """From one graph in the layout of `EdgeList.pyg_graphs`."""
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
