"""Trains a network on sparse bfs at 16 nodes, and scores it at 1600.

    python examples/train_sparse.py --task 'bfs(length=16, graph=delaunay, random_pos=True)'

Messages pass along the listed edges alone, so nothing is ever `[n, n]`. It needs optax.
"""

import functools

import jax
import jax.numpy as jnp
import optax
from absl import app, flags
from jax import Array

import clrs_data as cd
from clrs_data import supervision

WIDTH = 16
BATCH_SIZE = 32
ROWS = 8  # Of hints in a training batch.
Params = dict[str, Array]
TrainState = tuple[Params, optax.OptState]

TASK = cd.flags.DEFINE_task(
    "task", "bfs(length=16, graph=sparse_erdos_renyi, random_pos=True)", "The graphs to train on."
)
STEPS = flags.DEFINE_integer("steps", 2000, "How many batches to train on.")
flags.register_validator(TASK, lambda task: task.name == "bfs", "The network's heads are bfs's.")


def init_params(key: Array) -> Params:
    """Random weights for each of the network's linear maps."""
    node_size = 3 + WIDTH + 1  # pos, s and reach_h; the state; a constant.
    shapes = {
        "send": (node_size, WIDTH),
        "update": (node_size + WIDTH, WIDTH),
        "reach": (node_size, 1),
        "from": (node_size, WIDTH),
        "to": (node_size, WIDTH),
        "edge": (2, WIDTH),
        "point": (WIDTH, 1),
    }
    params = {}
    for name, own_key in zip(shapes, jax.random.split(key, len(shapes)), strict=True):
        in_size, _ = shapes[name]
        params[name] = jax.random.normal(own_key, shapes[name]) / in_size**0.5
    return params


def step(params: Params, hidden: Array, view: supervision.View) -> tuple[Array, dict[str, Array]]:
    """One round of messages. It returns the nodes' next state, and the logits of the next row."""
    lane = jnp.arange(len(hidden))[:, None]

    def with_features(state: Array) -> Array:
        return jnp.concatenate([view.nodes, state, jnp.ones_like(state[..., :1])], -1)

    before = with_features(hidden)
    sent = jax.nn.relu(before @ params["send"])[lane, view.senders] * view.links[..., None]
    received = jnp.zeros_like(hidden).at[lane, view.receivers].max(sent)
    hidden = jnp.tanh(jnp.concatenate([before, received], -1) @ params["update"])
    after = with_features(hidden)

    # Each edge has one logit: that its sender is its receiver's parent.
    is_loop = view.senders == view.receivers
    is_parent = view.edges[..., -1]
    of_sender = (before @ params["from"])[lane, view.senders]
    of_edge = jnp.stack([is_loop, is_parent], -1, dtype=jnp.float32) @ params["edge"]
    of_receiver = (after @ params["to"])[lane, view.receivers]
    parents = (jnp.maximum(of_sender + of_edge, of_receiver) @ params["point"])[..., 0]
    reached = (after @ params["reach"])[..., 0]
    return hidden, {"pi": parents, "pi_h": parents, "reach_h": reached}


def logits_of(params: Params, batch: cd.Feedback) -> dict[str, Array]:
    """The logits of every hint and output of a batch."""
    hidden = jnp.zeros((*batch.probe("pos").data.shape, WIDTH))
    logits, _ = supervision.unroll(functools.partial(step, params), hidden, batch)
    return logits


def predict(params: Params, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    """The predictions for a batch, by name."""
    return supervision.predictions(batch, logits_of(params, batch))


def train(task: cd.Task, steps: int) -> Params:
    """The parameters after so many steps. Drawing the batches and training are one program."""
    schedule = optax.cosine_decay_schedule(2e-2, steps)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adam(schedule))

    def loss(params: Params, key: Array) -> Array:
        batch = task.sample(key, BATCH_SIZE, max_steps=ROWS)
        losses = supervision.losses(batch, logits_of(params, batch))
        return jnp.stack(list(losses.values())).sum()

    def update(state: TrainState, key: Array) -> tuple[TrainState, None]:
        params, moments = state
        updates, moments = optimizer.update(jax.grad(loss)(params, key), moments)
        return (optax.apply_updates(params, updates), moments), None

    params_key, data_key = jax.random.split(jax.random.key(0))
    params = init_params(params_key)
    start = (params, optimizer.init(params))
    (params, _), _ = jax.lax.scan(update, start, jax.random.split(data_key, steps))
    return params


def experiment(task: cd.Task, steps: int) -> cd.suites.Report:
    """Trains on the task's graphs as edge lists, and scores the result at three sizes."""
    task = task.replace(sparse=True)
    params = train(task, steps)
    suite = cd.suites.sweep(task, num_samples=64, length=[16, 160, 1600])
    return cd.suites.run(functools.partial(predict, params), suite, BATCH_SIZE)


if __name__ == "__main__":
    app.run(lambda _: print(experiment(TASK.value, STEPS.value)))
