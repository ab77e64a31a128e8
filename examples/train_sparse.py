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

WIDTH, BATCH_SIZE, ROWS = 16, 32, 8
Params = dict[str, Array]

TASK = cd.flags.DEFINE_task(
    "task", "bfs(length=16, graph=sparse_erdos_renyi, random_pos=True)", "The graphs to train on."
)
STEPS = flags.DEFINE_integer("steps", 2000, "How many batches to train on.")
flags.register_validator(TASK, lambda task: task.name == "bfs", "The network's heads are bfs's.")


def init_params(key: Array) -> Params:
    node = 3 + WIDTH + 1  # pos, s and reach_h; the state; a constant.
    shapes = {"send": (node, WIDTH), "update": (node + WIDTH, WIDTH), "reach": (node, 1)}
    shapes |= {"from": (node, WIDTH), "to": (node, WIDTH), "edge": (2, WIDTH), "point": (WIDTH, 1)}
    keys = dict(zip(shapes, jax.random.split(key, len(shapes)), strict=True))
    return {name: jax.random.normal(keys[name], s) / s[0] ** 0.5 for name, s in shapes.items()}


def step(params: Params, hidden: Array, view: supervision.View) -> tuple[Array, dict[str, Array]]:
    lane = jnp.arange(len(hidden))[:, None]

    def whole(hidden: Array) -> Array:
        return jnp.concatenate([view.nodes, hidden, jnp.ones_like(hidden[..., :1])], -1)

    sent = jax.nn.relu(whole(hidden) @ params["send"])[lane, view.senders] * view.links[..., None]
    received = jnp.zeros_like(hidden).at[lane, view.receivers].max(sent)
    before = whole(hidden)
    hidden = jnp.tanh(jnp.concatenate([before, received], -1) @ params["update"])

    is_loop, is_parent = view.senders == view.receivers, view.edges[..., -1]
    offered = (before @ params["from"])[lane, view.senders]
    offered += jnp.stack([is_loop, is_parent], -1, dtype=jnp.float32) @ params["edge"]
    pairs = jnp.maximum(offered, (whole(hidden) @ params["to"])[lane, view.receivers])
    parents, reached = (pairs @ params["point"])[..., 0], (whole(hidden) @ params["reach"])[..., 0]
    return hidden, {"pi": parents, "pi_h": parents, "reach_h": reached}


def run(params: Params, batch: cd.Feedback) -> dict[str, Array]:
    start = jnp.zeros((*batch.probe("pos").data.shape, WIDTH))
    return supervision.unroll(functools.partial(step, params), start, batch)[0]


def predict(params: Params, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    return supervision.predictions(batch, run(params, batch))


def experiment(task: cd.Task, steps: int) -> cd.suites.Report:
    task = task.replace(sparse=True)
    optimizer = optax.chain(
        optax.clip_by_global_norm(1), optax.adam(optax.cosine_decay_schedule(2e-2, steps))
    )

    def loss(params: Params, key: Array) -> Array:
        batch = task.sample(key, BATCH_SIZE, max_steps=ROWS)
        return jnp.sum(jnp.array(list(supervision.losses(batch, run(params, batch)).values())))

    def update(
        state: tuple[Params, optax.OptState], key: Array
    ) -> tuple[tuple[Params, optax.OptState], None]:
        updates, moments = optimizer.update(jax.grad(loss)(state[0], key), state[1])
        return (optax.apply_updates(state[0], updates), moments), None

    params_key, data_key = jax.random.split(jax.random.key(0))
    params = init_params(params_key)
    (params, _), _ = jax.lax.scan(
        update, (params, optimizer.init(params)), jax.random.split(data_key, steps)
    )
    suite = cd.suites.sweep(task, num_samples=64, length=[16, 160, 1600])
    return cd.suites.run(jax.tree_util.Partial(predict, params), suite, BATCH_SIZE)


if __name__ == "__main__":
    app.run(lambda _: print(experiment(TASK.value, STEPS.value)))
