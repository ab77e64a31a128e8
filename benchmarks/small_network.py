"""A network of one layer for any dense task, in names that every release since 0.3.0 has."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

import clrs_data as cd
from clrs_data import supervision

_WIDTH = 32


def initial_params(task: cd.Task, seed: int) -> dict[str, Array]:
    """Random weights for the task's probes."""
    key = jax.random.key(seed)
    view = supervision.view(task.sample(key, 1, max_steps=1))
    node_width = view.nodes.shape[-1] + view.graph.shape[-1] + _WIDTH
    shapes = {
        "sender": (node_width, _WIDTH),
        "receiver": (node_width, _WIDTH),
        "edge": (view.edges.shape[-1], _WIDTH),
        "message": (_WIDTH, _WIDTH),
        "update": (node_width + _WIDTH, _WIDTH),
        **{name: (_WIDTH, 1) for name, kind in task.spec.items() if kind[0] != cd.Stage.INPUT},
    }
    return {name: jax.random.normal(key, shape) / 8 for name, shape in shapes.items()}


def logits(
    params: dict[str, Array], task: cd.Task, batch: cd.Feedback, **options: Any
) -> dict[str, Array]:
    """The network's logits for a batch. The options are `unroll`'s."""
    step = functools.partial(_step, task, params)
    hidden = jnp.zeros((len(batch.features.lengths), task.num_nodes, _WIDTH))
    return supervision.unroll(step, hidden, batch, **options)[0]


def _step(
    task: cd.Task, params: dict[str, Array], hidden: Array, view: supervision.View
) -> tuple[Array, dict[str, Array]]:
    """One round of messages between all pairs, and a linear decoder for each hint and output."""
    graph = jnp.repeat(view.graph[:, None], task.num_nodes, axis=1)
    nodes = jnp.concatenate([view.nodes, graph, hidden], -1)
    pairs = (nodes @ params["sender"])[:, :, None] + (nodes @ params["receiver"])[:, None]
    messages = jax.nn.relu(pairs + view.edges @ params["edge"]) @ params["message"]
    hidden = jnp.tanh(jnp.concatenate([nodes, messages.max(1)], -1) @ params["update"])

    decoded = {}
    for name, (stage, location, type_) in task.spec.items():
        if stage == cd.Stage.INPUT:
            continue
        if location == cd.Location.EDGE or type_ == cd.Type.POINTER:
            decoded[name] = (messages @ params[name])[..., 0]
        elif location == cd.Location.NODE:
            decoded[name] = (hidden @ params[name])[..., 0]
        else:
            decoded[name] = hidden.max(1) @ params[name]
            if type_ == cd.Type.CATEGORICAL:
                decoded[name] = decoded[name] * jnp.arange(task.num_classes[name])[None]
            else:
                decoded[name] = decoded[name][..., 0]
    return hidden, decoded
