"""The decoder of one hint or output: which linear layers it has, and how they give its logits."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.specs import NODE_AXES, Location, Type
from clrs_data.supervision._features import POINTER_TYPES
from clrs_data.supervision._linear import Linear, apply_linear
from clrs_data.supervision._sinkhorn import sinkhorn
from clrs_data.supervision._views import View


class Latents(NamedTuple):
    """A vector for each node, each edge and the graph.

    Attributes:
      nodes: `[B, n, W]`.
      edges: `[B, n, n, W]`, by sender and then receiver, or `[B, E, W]` in a sparse batch.
      graph: `[B, W]`.
    """

    nodes: Array
    edges: Array
    graph: Array


class Decoder(NamedTuple):
    """The kind of one probe's decoder.

    Attributes:
      location: The probe's.
      type_: The probe's.
      classes: The size of the logits' last axis, if that is no axis of nodes or edges.
      reads_edges: For a node's pointer, whether each of its choices has an edge with a latent.
    """

    location: str
    type_: str
    classes: int | None
    reads_edges: bool

    @classmethod
    def of(cls, location: str, type_: str, shape: tuple[int, ...], is_sparse: bool) -> Self:
        """The decoder whose logits have this shape for one sample."""
        own_axes = 1 if is_sparse and location == Location.EDGE else NODE_AXES[location]
        has_classes = type_ not in POINTER_TYPES and len(shape) > own_axes
        reads_edges = not is_sparse or len(shape) == 1
        return cls(location, type_, shape[-1] if has_classes else None, reads_edges)

    def layer_shapes(
        self, width: int, nodes: int, edges: int, graph: int
    ) -> dict[str, tuple[int, int]]:
        """Each layer's inputs and outputs, in dm-clrs's order, given the widths of the latents."""
        inputs: dict[str, int] = {
            Location.NODE: {"node": nodes},
            Location.EDGE: {"sender": nodes, "receiver": nodes, "edge": edges},
            Location.GRAPH: {"pooled": nodes, "graph": graph},
        }[Location(self.location)]
        if self.type_ not in POINTER_TYPES:
            return {layer: (size, self.classes or 1) for layer, size in inputs.items()}

        inputs["target"] = nodes
        if self.location == Location.GRAPH:
            return {layer: (size, 1) for layer, size in inputs.items()}
        if self.location == Location.NODE and self.reads_edges:
            inputs["edge"] = edges
        return {layer: (size, width) for layer, size in inputs.items()} | {"score": (width, 1)}

    def logits(self, layers: Mapping[str, Linear], latents: Latents, view: View) -> Array:
        """The probe's logits for one row."""
        values = self._values(layers, latents, view)
        if self.type_ not in POINTER_TYPES:
            return values if self.classes else values[..., 0]

        targets = apply_linear(layers["target"], latents.nodes)
        if self.location == Location.GRAPH:
            return values + targets[..., 0]
        if self.location == Location.EDGE:
            pairs = jnp.maximum(values[:, :, :, None], targets[:, None, None])
            return apply_linear(layers["score"], pairs)[..., 0]

        scores = self._node_pointer_scores(layers, values, targets, latents.edges, view)
        if self.type_ == Type.PERMUTATION_POINTER:
            return sinkhorn(scores, view.node_mask, key=view.key)
        return scores

    def _values(self, layers: Mapping[str, Linear], latents: Latents, view: View) -> Array:
        """A vector at each place of the probe's location."""
        if self.location == Location.NODE:
            return apply_linear(layers["node"], latents.nodes)
        if self.location == Location.EDGE:
            senders = _at_senders(apply_linear(layers["sender"], latents.nodes), view)
            receivers = _at_receivers(apply_linear(layers["receiver"], latents.nodes), view)
            return senders + receivers + apply_linear(layers["edge"], latents.edges)
        pooled = jnp.where(view.node_mask[..., None], latents.nodes, -jnp.inf).max(1)
        return apply_linear(layers["pooled"], pooled) + apply_linear(layers["graph"], latents.graph)

    def _node_pointer_scores(
        self, layers: Mapping[str, Linear], sources: Array, targets: Array, edges: Array, view: View
    ) -> Array:
        """The scores `[B, n, n]` that u points to v, or `[B, E]` that a receiver points back."""
        if not self.reads_edges:
            pairs = jnp.maximum(sources[:, :, None], targets[:, None])
            return apply_linear(layers["score"], pairs)[..., 0]
        offers = _at_senders(targets, view) + apply_linear(layers["edge"], edges)
        pairs = jnp.maximum(_at_receivers(sources, view), offers)
        by_edge = apply_linear(layers["score"], pairs)[..., 0]
        return by_edge.swapaxes(1, 2) if view.senders is None else by_edge


def _at_senders(nodes: Array, view: View) -> Array:
    """The vector of each edge's sender, in a shape that broadcasts with the edges' latents."""
    if view.senders is None:
        return nodes[:, :, None]
    return jnp.take_along_axis(nodes, view.senders[..., None], axis=1, mode="clip")


def _at_receivers(nodes: Array, view: View) -> Array:
    """The vector of each edge's receiver, likewise."""
    if view.receivers is None:
        return nodes[:, None]
    return jnp.take_along_axis(nodes, view.receivers[..., None], axis=1, mode="clip")
