"""Encode, process, decode: the step that `supervision.unroll` runs."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

import clrs_data as cd
from clrs_data import supervision
from clrs_data.supervision import Coders, View
from network.layers import Layers
from network.processors import Latents, Processor
from network.products import Factored

SHARED = "processor"

PartParams = dict[str, Any]
"""The parameters of the processor, or of one algorithm's `Coders`."""

ModelParams = dict[str, PartParams]
"""The processor's parameters under `SHARED`, and each algorithm's own under its name."""


@dataclasses.dataclass(frozen=True)
class Model:
    """One processor for all algorithms, between each algorithm's own encoders and decoders.

    Attributes:
      processor: One round of messages.
      width: The size of each node's state, and of every layer.
      mode: How predicted hints are fed back, as in `supervision.unroll`.
    """

    processor: Processor
    width: int
    mode: str = "soft"

    def init(self, key: Array, tasks: Iterable[cd.Task]) -> ModelParams:
        """Random parameters for these tasks.

        A first call of the processor draws its parameters, and shows how wide the latents are that
        the decoders will read.
        """
        layers = Layers({}, self.width, key)
        one_of_each_algorithm = {task.name: task for task in tasks}
        of_coders: ModelParams = {}
        for number, task in enumerate(one_of_each_algorithm.values()):
            coders = Coders(task, self.width)
            own_key = jax.random.fold_in(key, number)
            view = supervision.view(task.sample(key, 1, max_steps=1))
            encoded = _encode(coders, coders.init(own_key), view)
            hidden = self.initial_hidden(task, batch_size=1)
            _, latents = self._process(layers, encoded, hidden, view)
            of_coders[task.name] = coders.init(
                own_key, node_width=latents.nodes.shape[-1], edge_width=latents.edges.shape[-1]
            )
        return {SHARED: layers.params, **of_coders}

    def initial_hidden(self, task: cd.Task, batch_size: int) -> Array:
        """The nodes' state at the start of a trajectory."""
        return jnp.zeros((batch_size, task.num_nodes, self.width))

    def unroll(
        self,
        params: ModelParams,
        task: cd.Task,
        batch: cd.Feedback,
        carry: Any = None,
        teacher_forcing: float = 0.0,
        key: Array | None = None,
        group_size: int | None = None,
    ) -> tuple[dict[str, Array], object]:
        """The logits for a batch or a chunk, and the carry, as in `supervision.unroll`."""
        step = functools.partial(self._step, params, task)
        hidden = self.initial_hidden(task, batch_size=batch.probe("pos").shape[-2])
        return supervision.unroll(
            step,
            hidden,
            batch,
            carry,
            self.mode,
            teacher_forcing,
            key,
            algorithm=task,
            group_size=group_size,
        )

    def predict(self, params: ModelParams, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
        """The predictions for a batch, by name."""
        logits, _ = self.unroll(params, task, batch)
        return supervision.predictions(batch, logits)

    def _step(
        self, params: ModelParams, task: cd.Task, hidden: Array, view: View
    ) -> tuple[Array, dict[str, Array]]:
        """The nodes' next state, and the logits of the next row."""
        coders = Coders(task, self.width)
        encoded = _encode(coders, params[task.name], view)
        hidden, latents = self._process(Layers(params[SHARED], self.width), encoded, hidden, view)
        return hidden, coders.decode(params[task.name], latents, view)

    def _process(
        self, layers: Layers, encoded: Latents, hidden: Array, view: View
    ) -> tuple[Array, Latents]:
        """The nodes' next state, and the latents that are decoded."""
        next_hidden, edges = self.processor(layers, encoded, hidden, view)
        nodes = jnp.concatenate([encoded.nodes, hidden, next_hidden], -1)
        return next_hidden, Latents(nodes, edges, encoded.graph)


def _encode(coders: Coders, params: PartParams, view: View) -> Latents:
    nodes, _, graph = coders.encode(params, view)
    return Latents(nodes, Factored(*coders.edge_factors(params, view)), graph)
