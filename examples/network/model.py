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

SHARED = "processor"  # The other parts of the parameters are named for their algorithms.


@dataclasses.dataclass(frozen=True)
class Model:
    processor: Processor
    width: int
    mode: str = "soft"

    def init(self, key: Array, tasks: Iterable[cd.Task]) -> Params:
        params: Params = {SHARED: {}}
        for number, task in enumerate(tasks):
            view = supervision.view(task.sample(key, 1, max_steps=1))
            params.setdefault(task.name, {})
            self._step(params, task, self._start(task, 1), view, jax.random.fold_in(key, number))
        return params

    def unroll(
        self, params: Params, task: cd.Task, batch: cd.Feedback, **options: Any
    ) -> tuple[dict[str, Array], Any]:
        # Working a step out again is faster than storing its arrays of n³.
        step = jax.checkpoint(functools.partial(self._step, params, task), prevent_cse=False)
        start = self._start(task, batch.features[-1].shape[-1])
        return supervision.unroll(step, start, batch, mode=self.mode, algorithm=task, **options)

    def predict(self, params: Params, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
        return supervision.predictions(batch, self.unroll(params, task, batch)[0])

    def _start(self, task: cd.Task, batch_size: int) -> Array:
        return jnp.zeros((batch_size, task.num_nodes, self.width))

    def _step(
        self,
        params: Params,
        task: cd.Task,
        hidden: Array,
        view: supervision.View,
        init_key: Array | None = None,
    ) -> tuple[Array, dict[str, Array]]:
        own, shared = (Layers(params[part], self.width, init_key) for part in (task.name, SHARED))
        encoded = coders.encode(own, view)
        after, edges = self.processor(shared, encoded, hidden, view)
        nodes = jnp.concatenate([encoded.nodes, hidden, after], -1)
        return after, coders.decode(own, task, Latents(nodes, edges, encoded.graph), view)
