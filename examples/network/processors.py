"""Processors: one round of messages between all pairs of real nodes.

To try your own, write a function like `mpnn` and add it to `PROCESSORS`.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.supervision import View
from network.layers import Layers
from network.products import Factored

TRIPLET_FEATURES = 8


class Latents(NamedTuple):
    """As `supervision.Latents`. The edges' latents are factored, and `Layers.linear` reads them."""

    nodes: Array
    edges: Factored
    graph: Array


Processor = Callable[[Layers, Latents, Array, View], tuple[Array, Factored]]
"""A function from an encoded row and the nodes' state to their next state and edges' latents."""


def mpnn(layers: Layers, encoded: Latents, hidden: Array, view: View) -> tuple[Array, Factored]:
    """The network of Gilmer et al. (2017), with the maximum over incoming messages."""
    nodes = jnp.concatenate([encoded.nodes, hidden], -1)
    received = _receive_messages(layers, encoded._replace(nodes=nodes), view)
    return _update_nodes(layers, nodes, received), encoded.edges


def triplet_gmpnn(
    layers: Layers, encoded: Latents, hidden: Array, view: View
) -> tuple[Array, Factored]:
    """The network of Ibarz et al. (2022): gated updates, and edges that see every third node."""
    nodes = jnp.concatenate([encoded.nodes, hidden], -1)
    latents = encoded._replace(nodes=nodes)
    received = _receive_messages(layers, latents, view)
    gate = layers.linear("gate own", nodes) + layers.linear("gate received", received)
    gate = jax.nn.sigmoid(layers.linear("gate", jax.nn.relu(gate), bias=-3))  # Closed at first.
    hidden = gate * _update_nodes(layers, nodes, received) + (1 - gate) * hidden
    return hidden, encoded.edges.joined(_triplet_latents(layers, latents, view))


PROCESSORS: dict[str, Processor] = {"mpnn": mpnn, "triplet_gmpnn": triplet_gmpnn}


def _receive_messages(layers: Layers, latents: Latents, view: View) -> Array:
    """The maximum of the messages to each node, `[B, n, W]`."""
    sent = layers.linear("sender", latents.nodes) + layers.linear("graph", latents.graph)[:, None]
    messages = sent[:, :, None] + layers.linear("receiver", latents.nodes)[:, None]
    messages += layers.linear("edge", latents.edges)
    for name in ("message 1", "message 2"):
        messages = layers.linear(name, jax.nn.relu(messages))
    return _max_over_senders(messages, view)


def _update_nodes(layers: Layers, nodes: Array, received: Array) -> Array:
    mixed = layers.linear("own", nodes) + layers.linear("received", received)
    return layers.layer_norm("norm", jax.nn.relu(mixed))


def _triplet_latents(layers: Layers, latents: Latents, view: View) -> Array:
    """A latent for each edge (j, k), from the maximum over nodes i of a sum of linear terms.

    The terms without i are added after the maximum, which keeps them out of the arrays of n³.
    """

    def term(name: str, values: Array | Factored) -> Array:
        return layers.linear(f"triplet {name}", values, TRIPLET_FEATURES)

    nodes, edges, graph = latents
    ij = term("i", nodes)[:, :, None] + term("ij", edges)
    best = _max_over_senders(ij[:, :, :, None] + term("ik", edges)[:, :, None], view)
    best += term("j", nodes)[:, :, None] + term("k", nodes)[:, None] + term("jk", edges)
    return jax.nn.relu(layers.linear("triplet", best + term("graph", graph)[:, None, None]))


def _max_over_senders(values: Array, view: View) -> Array:
    """The maximum of `values` `[B, n, ...]` over the real nodes of its second axis."""
    real = view.node_mask.reshape(*view.node_mask.shape, *[1] * (values.ndim - 2))
    return jnp.where(real, values, -jnp.inf).max(1)
