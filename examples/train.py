"""Trains a message-passing network to execute a graph algorithm, on data made inside `jit`.

    python examples/train.py [--chunk-length 8]

The network takes one round of messages per row of hints. It predicts each row's masks and
pointers, and the outputs on a trajectory's last row.
"""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
import optax
import tqdm
from jax import Array

import clrs_data as cd

WIDTH, BATCH_SIZE, MAX_STEPS = 32, 32, 10
Params = dict[str, Array]


def init_params(key: Array, spec: cd.Spec) -> Params:
    def count(location: str) -> int:
        return sum(kind[:2] == (cd.Stage.INPUT, location) for kind in spec.values())

    node = count(cd.Location.NODE) + WIDTH
    shapes = {
        "sender": (node, WIDTH),
        "receiver": (node, WIDTH),
        "edge": (count(cd.Location.EDGE), WIDTH),
        "update": (node + WIDTH, WIDTH),
        "from": (node, WIDTH),
        "to": (node, WIDTH),
        "pair": (count(cd.Location.EDGE), WIDTH),
        **{f"read {name}": (WIDTH, 1) for name, kind in spec.items() if kind[0] != cd.Stage.INPUT},
    }
    keys = jax.random.split(key, len(shapes))
    return {
        name: jax.random.normal(key, (fan_in + 1, fan_out)) / fan_in**0.5
        for key, (name, (fan_in, fan_out)) in zip(keys, shapes.items(), strict=True)
    }


def dense(weights: Array, *inputs: Array) -> Array:
    linear = jnp.concatenate(inputs, -1) @ weights[1:]
    return linear + 0.1 * jnp.broadcast_to(weights[0], linear.shape)


def process(params: Params, inputs: cd.Trajectory, hidden: Array) -> tuple[Array, Array]:
    """One round. Returns node states `[B, n, WIDTH]` and pair states `[B, n, n, WIDTH]`."""
    nodes, edges = (
        jnp.stack([probe.data for probe in inputs if probe.location == location], -1)
        for location in (cd.Location.NODE, cd.Location.EDGE)
    )

    def pairs(own: str, other: str, edge: str, hidden: Array) -> Array:
        mine, theirs = dense(params[own], nodes, hidden), dense(params[other], nodes, hidden)
        return jax.nn.relu(mine[:, :, None] + theirs[:, None] + dense(params[edge], edges))

    messages = jnp.max(
        pairs("receiver", "sender", "edge", hidden) * neighbours(inputs)[..., None], axis=2
    )
    hidden = jax.nn.standardize(jax.nn.relu(dense(params["update"], nodes, hidden, messages)))
    return hidden, pairs("from", "to", "pair", hidden)


def neighbours(inputs: cd.Trajectory) -> Array:
    return next(probe.data for probe in inputs if probe.name == "adj")


def run(params: Params, hidden: Array, chunk: cd.Feedback) -> tuple[Array, dict[str, Array]]:
    """Runs over a chunk's rows. Returns the last state, and logits `[rows, B, ...]` by probe."""

    def row(hidden: Array, features: cd.FeaturesChunked) -> tuple[Array, dict[str, Array]]:
        hidden, pairs = process(
            params, features.inputs, hidden * (1 - features.is_first[:, None, None])
        )
        logits = {}
        for probe in (*features.hints, *chunk.outputs):
            read = params[f"read {probe.name}"]
            if probe.type_ == cd.Type.POINTER:
                logits[probe.name] = jnp.where(
                    neighbours(features.inputs), dense(read, pairs)[..., 0], -1e9
                )
            elif probe.type_ == cd.Type.MASK:
                logits[probe.name] = dense(read, hidden)[..., 0]
        return hidden, logits

    return jax.lax.scan(row, hidden, chunk.features)


def loss(params: Params, hidden: Array, chunk: cd.Feedback, live: Array) -> tuple[Array, Array]:
    hidden, logits = run(params, hidden, chunk)
    total = jnp.zeros(())
    for probes, rows in ((chunk.features.hints, live), (chunk.outputs, chunk.features.is_last)):
        for probe in (probe for probe in probes if probe.name in logits):
            if probe.type_ == cd.Type.POINTER:
                errors = optax.softmax_cross_entropy_with_integer_labels(
                    logits[probe.name], probe.data
                )
            else:
                errors = optax.sigmoid_binary_cross_entropy(logits[probe.name], probe.data)
            total += jnp.where(rows, errors.mean(-1), 0).sum() / jnp.maximum(rows.sum(), 1)
    return total, hidden


def as_chunk(batch: cd.Feedback) -> tuple[cd.Feedback, Array]:
    """Whole trajectories as one chunk, with a mask `[T, B]` of the rows that are not padding."""
    inputs, hints, lengths = batch.features
    row, lengths = jnp.meshgrid(jnp.arange(len(hints[0].data)), lengths, indexing="ij")
    inputs, outputs = jax.tree.map(
        lambda x: jnp.broadcast_to(x, (len(row), *x.shape)), (inputs, batch.outputs)
    )
    features = cd.FeaturesChunked(inputs, hints, row == 0, row == lengths - 1)
    return cd.Feedback(features, outputs), row < lengths


def train(task: cd.Task, key: Array, steps: int, chunk_length: int | None) -> Params:
    optimizer = optax.chain(
        optax.clip_by_global_norm(1.0), optax.adam(optax.cosine_decay_schedule(1e-2, steps))
    )

    @jax.jit
    def step(params: Any, moments: Any, stream: Any, hidden: Array, key: Array) -> tuple[Any, ...]:
        if chunk_length:
            stream, chunk = task.next_chunk(stream, chunk_length)
            live = jnp.ones_like(chunk.features.is_first)
        else:
            chunk, live = as_chunk(task.sample(key, BATCH_SIZE, max_steps=MAX_STEPS))
        (value, hidden), gradients = jax.value_and_grad(loss, has_aux=True)(
            params, hidden, chunk, live
        )
        updates, moments = optimizer.update(gradients, moments)
        return optax.apply_updates(params, updates), moments, stream, hidden, value

    params_key, data_key = jax.random.split(key)
    params = init_params(params_key, task.spec)
    stream = task.init_chunks(data_key, BATCH_SIZE) if chunk_length else None
    state: list[Any] = [
        params,
        optimizer.init(params),
        stream,
        jnp.zeros((BATCH_SIZE, task.num_nodes, WIDTH)),
    ]
    for number in (progress := tqdm.trange(steps, desc="training")):
        *state, value = step(*state, jax.random.fold_in(data_key, number))
        if number % 20 == 0:
            progress.set_postfix(loss=f"{value:.4f}", refresh=False)
    return state[0]


@jax.jit
def predict(params: Params, batch: cd.Feedback) -> dict[str, cd.DataPoint]:
    lengths = batch.features.lengths
    _, logits = run(params, jnp.zeros((*batch.outputs[0].data.shape, WIDTH)), as_chunk(batch)[0])
    last_rows = {name: rows[lengths - 1, jnp.arange(len(lengths))] for name, rows in logits.items()}
    return {
        p.name: cd.DataPoint(p.name, p.location, p.type_, last_rows[p.name].argmax(-1))
        for p in batch.outputs
    }


def main(argv: list[str] | None = None) -> dict[int, float]:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--algorithm", choices=["bfs", "bellman_ford"], default="bfs")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--chunk-length", type=int, help="train on chunks of this many rows")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv)

    task = cd.training_tasks(arguments.algorithm)[-1]
    params = train(task, jax.random.key(arguments.seed), arguments.steps, arguments.chunk_length)
    scores = {}
    for split in ("val", "test"):
        batch = cd.benchmark_split(arguments.algorithm, split)
        n = cd.CLRS30[split]["length"]
        scores[n] = cd.evaluate(batch.outputs, predict(params, batch))["score"]
        print(f"{split} score at n={n}: {scores[n]:.4f}")
    return scores


if __name__ == "__main__":
    main()
