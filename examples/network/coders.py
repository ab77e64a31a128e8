"""An algorithm's own encoders and decoders, which its spec shapes."""

import jax.numpy as jnp
from jax import Array

import clrs_data as cd
from clrs_data import Location, Stage, Type, supervision
from network.layers import Layers
from network.processors import Latents

_POINTERS = (Type.POINTER, Type.SHOULD_BE_PERMUTATION, Type.PERMUTATION_POINTER)


def encode(layers: Layers, view: supervision.View) -> Latents:
    """The latents of one row: a linear layer of the features at each location."""
    return Latents(
        nodes=layers.linear("encode nodes", view.nodes),
        edges=layers.linear("encode edges", view.edges),
        graph=layers.linear("encode graph", view.graph),
    )


def decode(
    layers: Layers, task: cd.Task, latents: Latents, view: supervision.View
) -> dict[str, Array]:
    """The logits of every hint and output."""
    logits = {}
    for name, (stage, location, type_) in task.spec.items():
        if stage == Stage.INPUT:
            continue
        if type_ in _POINTERS:
            logits[name] = _decode_pointers(layers, name, location, latents, view)
        elif type_ == Type.CATEGORICAL:
            classes = task.num_classes[name]
            logits[name] = _decode_values(layers, name, location, latents, view, classes)
        else:
            logits[name] = _decode_values(layers, name, location, latents, view, 1)[..., 0]
        if type_ == Type.PERMUTATION_POINTER:
            logits[name] = supervision.sinkhorn(logits[name], view.node_mask, key=view.key)
    return logits


def _decode_values(
    layers: Layers, name: str, location: str, latents: Latents, view: supervision.View, width: int
) -> Array:
    """`width` numbers for each node, edge or graph: `[B, n, ...]`, `[B, n, n, ...]`, `[B, ...]`."""

    def read(part: str, values: Array) -> Array:
        return layers.linear(f"decode {name} {part}", values, width)

    nodes, edges, graph = latents
    if location == Location.NODE:
        return read("node", nodes)
    if location == Location.EDGE:
        return read("from", nodes)[:, :, None] + read("to", nodes)[:, None] + read("edge", edges)
    pooled = jnp.where(view.node_mask[..., None], nodes, -jnp.inf).max(1)
    return read("nodes", pooled) + read("graph", graph)


def _decode_pointers(
    layers: Layers, name: str, location: str, latents: Latents, view: supervision.View
) -> Array:
    """A pointer's logits, whose last axis is the node that is pointed to."""
    sources = _decode_values(layers, name, location, latents, view, layers.width)[..., None, :]
    targets = layers.linear(f"decode {name} target", latents.nodes)
    targets = jnp.expand_dims(targets, tuple(range(1, sources.ndim - 2)))
    if location == Location.NODE:  # That v points to u is read off the edge (u, v).
        targets += layers.linear(f"decode {name} edge", latents.edges).swapaxes(1, 2)
    return layers.linear(f"decode {name}", jnp.maximum(sources, targets), 1)[..., 0]
