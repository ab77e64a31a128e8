"""Trains a network on sparse bfs at 16 nodes, and scores it at 1600.

    python examples/train_sparse.py --task 'bfs(length=16, graph=delaunay, random_pos=True)'

Messages pass along the listed edges alone, so nothing is ever `[n, n]`. It needs optax.
"""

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
    node = 2 + WIDTH + 1  # The inputs pos and s, the state, and a constant.
    shapes = {"send": (node, WIDTH), "update": (node + WIDTH, WIDTH), "reach": (node, 1)}
    shapes |= {"from": (node, WIDTH), "to": (node, WIDTH), "loop": (1, WIDTH), "point": (WIDTH, 1)}
    keys = dict(zip(shapes, jax.random.split(key, len(shapes)), strict=True))
    return {name: jax.random.normal(keys[name], s) / s[0] ** 0.5 for name, s in shapes.items()}


def run(params: Params, batch: cd.Feedback) -> dict[str, Array]:
    """The logits of the output, and of each row of any hints."""
    inputs, lengths = supervision.features(batch)[0], batch.features.lengths
    senders, receivers, listed = (
        batch.probe(x).data for x in ("senders", "receivers", "edge_mask")
    )
    lane = jnp.arange(len(lengths))[:, None]

    def whole(hidden: Array) -> Array:
        return jnp.concatenate([inputs, hidden, jnp.ones_like(hidden[..., :1])], -1)

    def advance(row: Array, hidden: Array) -> Array:
        messages = jax.nn.relu(whole(hidden) @ params["send"])[lane, senders] * listed[..., None]
        received = jnp.zeros_like(hidden).at[lane, receivers].max(messages)
        new = jnp.tanh(jnp.concatenate([whole(hidden), received], -1) @ params["update"])
        return jnp.where((row < lengths)[:, None, None], new, hidden)

    def parents(hidden: Array) -> Array:
        offered = (whole(hidden) @ params["from"])[lane, senders]
        offered += (senders == receivers)[..., None] @ params["loop"]
        pairs = jnp.maximum(offered, (whole(hidden) @ params["to"])[lane, receivers])
        return (pairs @ params["point"])[..., 0]

    def row(hidden: Array, number: Array) -> tuple[Array, dict[str, Array]]:
        reached = (whole(hidden) @ params["reach"])[..., 0]
        return advance(number, hidden), {"pi_h": parents(hidden), "reach_h": reached}

    start = jnp.zeros((*inputs.shape[:2], WIDTH))
    if not batch.features.hints:
        return {"pi": parents(jax.lax.fori_loop(0, lengths.max(), advance, start))}
    last, logits = jax.lax.scan(row, start, jnp.arange(ROWS))
    return logits | {"pi": parents(last)}


def predict(params: Params, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    batch = batch._replace(features=batch.features._replace(hints=()))
    return supervision.predictions(batch, run(params, batch))


def experiment(task: cd.Task, steps: int) -> cd.suites.Report:
    task = task.replace(sparse=True)
    optimizer = optax.chain(
        optax.clip_by_global_norm(1), optax.adam(optax.cosine_decay_schedule(2e-2, steps))
    )

    def loss(params: Params, key: Array) -> Array:
        batch = task.sample(key, BATCH_SIZE, max_steps=ROWS)
        return jnp.sum(jnp.array(list(supervision.losses(batch, run(params, batch)).values())))

    def step(
        state: tuple[Params, optax.OptState], key: Array
    ) -> tuple[tuple[Params, optax.OptState], None]:
        updates, moments = optimizer.update(jax.grad(loss)(state[0], key), state[1])
        return (optax.apply_updates(state[0], updates), moments), None

    params_key, data_key = jax.random.split(jax.random.key(0))
    params = init_params(params_key)
    (params, _), _ = jax.lax.scan(
        step, (params, optimizer.init(params)), jax.random.split(data_key, steps)
    )
    suite = cd.suites.sweep(task, num_samples=64, length=[16, 160, 1600])
    return cd.suites.run(jax.tree_util.Partial(predict, params), suite, BATCH_SIZE)


if __name__ == "__main__":
    app.run(lambda _: print(experiment(TASK.value, STEPS.value)))
