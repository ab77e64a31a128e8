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
from network import coders
from network.layers import Layers, Params
from network.processors import Latents, Processor

SHARED = "processor"

ModelParams = dict[str, Params]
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
        """Random parameters for these tasks, which one step on each of them draws."""
        params: ModelParams = {SHARED: {}}
        for number, task in enumerate(tasks):
            view = supervision.view(task.sample(key, 1, max_steps=1))
            hidden = self._initial_hidden(task, batch_size=1)
            params.setdefault(task.name, {})
            self._step(params, task, hidden, view, init_key=jax.random.fold_in(key, number))
        return params

    def unroll(
        self,
        params: ModelParams,
        task: cd.Task,
        batch: cd.Feedback,
        carry: Any = None,
        teacher_forcing: float = 0.0,
        key: Array | None = None,
    ) -> tuple[dict[str, Array], object]:
        """The logits for a batch or a chunk, and the carry, as in `supervision.unroll`."""
        step = functools.partial(self._step, params, task)
        hidden = self._initial_hidden(task, _batch_size(batch))
        return supervision.unroll(
            step, hidden, batch, carry, self.mode, teacher_forcing, key, algorithm=task
        )

    def predict(self, params: ModelParams, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
        """The predictions for a batch, by name."""
        logits, _ = self.unroll(params, task, batch)
        return supervision.predictions(batch, logits)

    def _initial_hidden(self, task: cd.Task, batch_size: int) -> Array:
        return jnp.zeros((batch_size, task.num_nodes, self.width))

    def _step(
        self,
        params: ModelParams,
        task: cd.Task,
        hidden: Array,
        view: supervision.View,
        init_key: Array | None = None,
    ) -> tuple[Array, dict[str, Array]]:
        """The nodes' next state, and the logits of the next row. See `Layers` for `init_key`."""
        own_layers = Layers(params[task.name], self.width, init_key)
        shared_layers = Layers(params[SHARED], self.width, init_key)
        encoded = coders.encode(own_layers, view)
        next_hidden, edges = self.processor(shared_layers, encoded, hidden, view)
        nodes = jnp.concatenate([encoded.nodes, hidden, next_hidden], -1)
        logits = coders.decode(own_layers, task, Latents(nodes, edges, encoded.graph), view)
        return next_hidden, logits


def _batch_size(batch: cd.Feedback) -> int:
    if isinstance(batch.features, cd.FeaturesChunked):
        _, lanes = batch.features.is_first.shape
        return lanes
    return len(batch.features.lengths)
