"""The benchmark's encoders and decoders, as pure functions of their parameters."""

import dataclasses
import math
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import Task, require_task
from clrs_data.specs import EDGE_INPUTS, NODE_MASK, Location, Stage, Type
from clrs_data.supervision._decoders import Decoder, Latents
from clrs_data.supervision._features import POINTER_TYPES
from clrs_data.supervision._linear import Linear, apply_linear, init_linear
from clrs_data.supervision._task_shapes import shapes_of
from clrs_data.supervision._views import View

Params: TypeAlias = Mapping[str, Mapping[str, Linear]]

_ENCODER = "encoder"
# A sparse batch marks a node's pointer on the edge that has its logit, since the opposite edge may
# not be listed. Weights that were trained on the other direction must not fit, so the name differs.
_REVERSED_ENCODER = "reversed_encoder"


class _Encoder(NamedTuple):
    """The linear layer of one input or hint."""

    layer: str
    location: Location
    channels: int
    is_transposed: bool  # Whether the view's channel runs against the benchmark's.


class _Layer(NamedTuple):
    """One of a probe's linear layers, before its weights are drawn."""

    probe: str
    name: str
    shape: tuple[int, int]
    fan_in: int


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Coders:
    """The benchmark's encoders and decoders for a task's probes, at any size.

    It holds no array and is hashable, so it can be an argument of a jitted function, or an
    attribute of a Flax or Equinox module. The parameters are a dict of arrays, by probe and then by
    layer. With dm-clrs's weights in them, the latents and logits are dm-clrs's. Keep them as
    `nnx.Param(coders.init(key))` in Flax NNX, and in a field that holds the dict in Equinox.

    A sparse task's latents of edges are `[B, E, W]`. There a node's pointer is encoded on the edge
    from the node that it points to, so parameters do not pass between dense and sparse tasks that
    show a pointer. A pointer that need not follow an edge is decoded from the nodes alone.

    Attributes:
      task: Any task with the probes of the batches. Its lengths and distribution do not matter.
      width: `W`, the size of the latents that `encode` gives.
      hints: If false, hints are neither encoded nor decoded. Unroll with `mode="none"` then.

    Examples:
      >>> task = cd.make("bfs", 5)
      >>> coders = cd.supervision.Coders(task, width=8)
      >>> params = coders.init(jax.random.key(0))
      >>> view = cd.supervision.view(task.sample(jax.random.key(1), 2))
      >>> coders.decode(params, coders.encode(params, view), view)["pi"].shape
      (2, 5, 5)
    """

    task: Task
    width: int = 128
    hints: bool = dataclasses.field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        require_task(self.task)
        object.__setattr__(self, "width", checks.integer("width", self.width, 1))
        object.__setattr__(self, "hints", checks.flag("hints", self.hints))

    def init(
        self,
        key: Array,
        *,
        node_width: int | None = None,
        edge_width: int | None = None,
        graph_width: int | None = None,
    ) -> dict[str, dict[str, Linear]]:
        """Random parameters, drawn as in dm-clrs's training script.

        Biases are 0. Weights are truncated normal, with the deviation `1 / sqrt(inputs)`, or
        `1 / sqrt(W)` in the encoder of a scalar hint, which is fed back to itself.

        Args:
          key: A JAX key.
          node_width: The size of the nodes' latents that `decode` will get, by default `W`.
          edge_width: Likewise for edges.
          graph_width: Likewise for the graph.
        """
        given = {"node_width": node_width, "edge_width": edge_width, "graph_width": graph_width}
        widths = [
            self.width if width is None else checks.integer(name, width, 0)
            for name, width in given.items()
        ]
        layers = list(self._layers(*widths))
        num_bytes = 4 * sum(math.prod(layer.shape) for layer in layers)
        memory.require(num_bytes, f"init at width {self.width}", "Use smaller widths")
        params: dict[str, dict[str, Linear]] = {}
        for probe, name, shape, fan_in in layers:
            own_key = _key_for(key, f"{probe}/{name}")
            params.setdefault(probe, {})[name] = init_linear(own_key, shape, fan_in)
        return params

    def encode(self, params: Params, view: View) -> Latents:
        """The latents of a row: at each location, the sum of a linear layer of each probe.

        As in the benchmark, a dense `edges[b, u, v]` shows that u points to v. A location that has
        no probe gets zeros.
        """
        self._checked(view)
        return Latents(
            nodes=apply_linear(*self._joint_encoder(params, view, Location.NODE, view.nodes)),
            edges=apply_linear(*self._joint_encoder(params, view, Location.EDGE, view.edges)),
            graph=apply_linear(*self._joint_encoder(params, view, Location.GRAPH, view.graph)),
        )

    def edge_factors(self, params: Params, view: View) -> tuple[Array, Array]:
        """The edges' few features `[..., C]` and a basis `[C, W]`, whose product is their latents.

        A layer on `encode`'s edges costs `W` products for each output, and the same layer as
        `features @ (basis @ weights)` costs `C`. examples/network trains that way.
        """
        self._checked(view)
        layer, features = self._joint_encoder(params, view, Location.EDGE, view.edges)
        ones = jnp.ones_like(features, shape=(*features.shape[:-1], 1))
        basis = jnp.concatenate([layer["weights"], layer["bias"][None]])
        return jnp.concatenate([features, ones], -1), basis

    def decode(
        self, params: Params, latents: tuple[Array, Any, Array], view: View
    ) -> dict[str, Array]:
        """The logits of each hint and output, as a step returns them to `unroll`.

        - A node's values are a linear layer of its latent.
        - An edge's are the sum of layers of its own latent and of its two ends'.
        - The graph's are the sum of layers of its latent and of the maximum over the real nodes.
        - That u points to v is scored by a layer of the maximum of two vectors, one from u and the
          other from v and the edge (v, u). An edge's pointer has the edge's values in place of u's
          vector, and the graph's pointer adds a layer of v to the graph's value. The logits of an
          edge's pointer have n³ entries.
        - A permutation then goes through `sinkhorn`, with noise if the view has a key.

        The edges' latents may be any object with an array's `shape` and `@`, such as one that keeps
        the `edge_factors` apart.
        """
        self._checked(view)
        latents = Latents(*latents)
        widths = [values.shape[-1] for values in latents]
        logits = {}
        for name, decoder in self._decoders().items():
            layers = {
                layer: _layer_of(params, name, layer, shape)
                for layer, shape in decoder.layer_shapes(self.width, *widths).items()
            }
            key = None if view.key is None else _key_for(view.key, name)
            logits[name] = decoder.logits(layers, latents, view._replace(key=key))
        return logits

    def _joint_encoder(
        self, params: Params, view: View, location: Location, features: Array
    ) -> tuple[Linear, Array]:
        """The encoders of one location as one layer, and the features as that layer takes them."""
        self._require_channels(view, location, features.shape[-1])
        here = {name: each for name, each in self._encoders().items() if each.location == location}
        encoders = {probe.name: here[probe.name] for probe in view.probes if probe.name in here}
        if not encoders:
            weights = jnp.zeros((0, self.width), features.dtype)
            return {"weights": weights, "bias": weights.sum(0)}, features[..., :0]
        layers = [
            _layer_of(params, name, encoder.layer, (encoder.channels, self.width))
            for name, encoder in encoders.items()
        ]
        is_transposed = [
            encoder.is_transposed for encoder in encoders.values() for _ in range(encoder.channels)
        ]
        features = features[..., : len(is_transposed)]  # Hints come last, and may be left out.
        if any(is_transposed):
            channels = np.reshape(is_transposed, (1, 1, 1, -1))
            features = jnp.where(channels, features.swapaxes(1, 2), features)
        weights = jnp.concatenate([layer["weights"] for layer in layers])
        bias = jnp.stack([layer["bias"] for layer in layers]).sum(0)
        return {"weights": weights, "bias": bias}, features

    def _layers(self, *latent_widths: int) -> Iterator[_Layer]:
        """Every layer that has parameters, for decoding latents of these widths."""
        for name, encoder in self._encoders().items():
            stage, _, type_ = self.task.spec[name]
            is_scalar_hint = stage == Stage.HINT and type_ == Type.SCALAR
            # An edge pointer's two channels are two layers in the benchmark, of one input each.
            inputs = 1 if type_ in POINTER_TYPES else encoder.channels
            fan_in = self.width if is_scalar_hint else inputs
            yield _Layer(name, encoder.layer, (encoder.channels, self.width), fan_in)
        for name, decoder in self._decoders().items():
            for layer, shape in decoder.layer_shapes(self.width, *latent_widths).items():
                yield _Layer(name, layer, shape, fan_in=shape[0])

    def _names(self, *stages: Stage) -> list[str]:
        """The probes of these stages, less the hints if those are left out."""
        wanted = [stage for stage in stages if self.hints or stage != Stage.HINT]
        return [name for name, (stage, _, _) in self.task.spec.items() if stage in wanted]

    def _encoders(self) -> dict[str, _Encoder]:
        channels = shapes_of(self.task).channels
        encoders = {}
        for name in self._names(Stage.INPUT, Stage.HINT):
            if name not in channels:  # It only says which nodes and edges there are.
                continue
            _, location, type_ = self.task.spec[name]
            is_node_pointer = location == Location.NODE and type_ in POINTER_TYPES
            layer = _REVERSED_ENCODER if is_node_pointer and self._is_sparse else _ENCODER
            is_transposed = is_node_pointer and not self._is_sparse
            encoders[name] = _Encoder(layer, *channels[name], is_transposed)
        return encoders

    def _decoders(self) -> dict[str, Decoder]:
        shapes = shapes_of(self.task).logits
        decoders = {}
        for name in self._names(Stage.HINT, Stage.OUTPUT):
            _, location, type_ = self.task.spec[name]
            decoders[name] = Decoder.of(location, type_, shapes[name], self._is_sparse)
        return decoders

    @property
    def _is_sparse(self) -> bool:
        return self.task.num_edges is not None

    def _checked(self, view: View) -> View:
        """The view, once it is known to show the task's probes and no others."""
        if not isinstance(view, View):
            raise TypeError(
                f"view must be a step's View, got {type(view).__name__}. Use supervision.view."
            )
        if self._is_sparse != (view.senders is not None):
            raise ValueError(
                "One of the coders' task and the batch is sparse, and the other is dense. Make "
                "the coders from a task with the batch's sparse=."
            )
        shown = {probe.name for probe in view.probes}
        missing = sorted(self._encoders().keys() - shown)
        if missing:
            raise ValueError(
                f"The batch lacks {missing}, which the coders of {self.task.name} encode. Make "
                "them from the batch's task, and with hints=False if it has no hints."
            )
        unknown = sorted(shown - self.task.spec.keys() - {NODE_MASK, *EDGE_INPUTS})
        if unknown:
            raise ValueError(
                f"The batch has {unknown}, which the coders' task lacks. Make them from the "
                "batch's task, or pass the batch through task.transform."
            )
        return view

    def _require_channels(self, view: View, location: Location, count: int) -> None:
        """Refuses features of another width, in which an encoder would read another's channels."""
        channels = shapes_of(self.task).channels
        shown = [channels[probe.name] for probe in view.probes if probe.name in channels]
        expected = sum(each.width for each in shown if each.location == location)
        if count != expected:
            raise ValueError(
                f"The view has {count} {location} features, where the probes of {self.task.name} "
                f"give {expected}. Make the coders from a task with the batch's numbers of "
                "classes, and add features of your own to the latents."
            )


def _key_for(key: Array, name: str) -> Array:
    """A key for a name, so that one more probe changes no other's draws."""
    return jax.random.fold_in(key, zlib.crc32(name.encode()))


def _layer_of(params: Params, name: str, layer: str, shape: tuple[int, int]) -> Linear:
    """One of a probe's layers, once it is known to have weights of this shape."""
    if name not in params or layer not in params[name]:
        raise ValueError(f"params has no {layer!r} for {name!r}. Use init of these coders.")
    found = params[name][layer]
    if found["weights"].shape != shape:
        raise ValueError(
            f"The {layer!r} of {name!r} has weights {list(found['weights'].shape)}, where "
            f"{list(shape)} are needed. Use init of these coders, and give it the node_width, "
            "edge_width and graph_width of the latents that decode gets."
        )
    return found
