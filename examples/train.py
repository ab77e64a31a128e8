"""Trains one message-passing network on any algorithms, with data made inside `jit`.

    python examples/train.py bfs bellman_ford --steps 2000 --checkpoint runs/first
    python examples/train.py 'bfs(length=range(4, 17), graph=tree)' --report scores.csv

The algorithms share a processor, and each has its own encoders and decoders, shaped by its spec.
The network takes one round of messages per row of hints. It needs optax, and orbax to checkpoint.
"""

import argparse
import functools
import pathlib
from typing import Any

import jax
import jax.numpy as jnp
import optax
import tqdm
from jax import Array

import clrs_data as cd
from clrs_data import Location, Type, supervision

WIDTH, BATCH_SIZE, SAVE_EVERY = 32, 32, 500
Params = dict[str, Any]


def layers(key: Array, **shapes: tuple[int, int]) -> Params:
    keys = jax.random.split(key, len(shapes))
    return {
        name: (jax.random.normal(key, shape) / max(shape[0], 1) ** 0.5, jnp.zeros(shape[1]))
        for key, (name, shape) in zip(keys, shapes.items(), strict=True)
    }


def dense(layer: tuple[Array, Array], *inputs: Array) -> Array:
    linear = jnp.concatenate(inputs, -1) @ layer[0]
    return linear + jnp.broadcast_to(layer[1], linear.shape)


def init_params(key: Array, tasks: list[cd.Task]) -> Params:
    wide = dict.fromkeys(("sender", "receiver", "update"), (2 * WIDTH, WIDTH))
    params = {"processor": layers(key, **wide, edge=(WIDTH, WIDTH))}
    for number, task in enumerate(tasks):
        batch = jax.eval_shape(functools.partial(task.sample, batch_size=1, max_steps=1), key)
        node, edge, graph = (x.shape[-1] for x in jax.eval_shape(supervision.features, batch))
        shapes = {"node": (node + graph, WIDTH), "edge": (edge, WIDTH), "pair": (WIDTH, WIDTH)}
        shapes |= dict.fromkeys(("from", "to"), (2 * WIDTH, WIDTH))
        for probe in (*batch.features.hints, *batch.outputs):
            is_triple = (probe.location, probe.type_) == (Location.EDGE, Type.POINTER)
            width = WIDTH if is_triple else task.num_classes.get(probe.name, 1)
            shapes[f"read {probe.name}"] = (WIDTH, width)
        params[task.name] = layers(jax.random.fold_in(key, number), **shapes)
    return params


def run(params: Params, name: str, batch: cd.Feedback) -> dict[str, Array]:
    """The logits of the outputs, and of each row of any hints."""
    own, shared, lengths = params[name], params["processor"], batch.features.lengths
    nodes, edges, graphs = supervision.features(batch)
    inputs = {probe.name: probe.data for probe in batch.features.inputs}
    real = inputs["node_mask"]
    links = inputs.get("adj", real[:, :, None] * real[:, None, :])
    links = jnp.maximum(links, links.mT)[..., None]
    nodes = dense(own["node"], nodes, graphs[:, None].repeat(nodes.shape[1], 1))
    edges = dense(own["edge"], edges)
    to_send, to_read = dense(shared["edge"], edges), dense(own["pair"], edges)

    def process(hidden: Array) -> Array:
        sent = dense(shared["sender"], nodes, hidden)[:, :, None] + to_send
        received = jnp.max(jnp.where(links, sent, -1e3), axis=1) * real[..., None]
        mixed = jax.nn.relu(received + dense(shared["receiver"], nodes, hidden))
        return jax.nn.standardize(dense(shared["update"], mixed, hidden))

    def read(hidden: Array, probes: cd.Trajectory) -> dict[str, Array]:
        senders, receivers = (dense(own[end], nodes, hidden) for end in ("from", "to"))
        pairs = jnp.maximum(senders[:, :, None] + to_read, receivers[:, None])
        whole = jnp.max(hidden, axis=1, where=real[..., None] > 0, initial=-1e3)
        states: dict[str, Array] = {
            Location.NODE: hidden,
            Location.EDGE: pairs,
            Location.GRAPH: whole,
        }

        def logits(probe: cd.DataPoint) -> Array:
            layer = own[f"read {probe.name}"]
            if probe.type_ not in (Type.POINTER, Type.PERMUTATION_POINTER):
                values = dense(layer, states[probe.location])
                return values if probe.type_ == Type.CATEGORICAL else values[..., 0]
            if probe.location == Location.EDGE:
                return jnp.einsum("bijw,bkw->bijk", dense(layer, pairs), hidden) / WIDTH
            if probe.location == Location.GRAPH:
                return dense(layer, hidden)[..., 0]
            choices = dense(layer, pairs)[..., 0].mT
            return choices if probe.type_ == Type.POINTER else supervision.sinkhorn(choices, real)

        return {probe.name: logits(probe) for probe in probes}

    def advance(row: Array, hidden: Array) -> Array:
        return jnp.where((row < lengths)[:, None, None], process(hidden), hidden)

    hints, start = batch.features.hints, jnp.zeros_like(nodes)
    if not hints:
        return read(jax.lax.fori_loop(0, lengths.max(), advance, start), batch.outputs)
    rows = jnp.arange(len(hints[0].data))
    last, logits = jax.lax.scan(lambda x, row: (advance(row, x), read(x, hints)), start, rows)
    return logits | read(last, batch.outputs)


def make_step(task: cd.Task, optimizer: Any) -> Any:
    rows = task.estimate_steps(0.99, num_samples=256)

    def loss(params: Params, batch: cd.Feedback) -> Array:
        losses = supervision.losses(batch, run(params, task.name, batch))
        return jnp.sum(jnp.array(list(losses.values())))

    @jax.jit
    def step(state: Params, key: Array) -> tuple[Params, Array]:
        batch = task.sample(key, BATCH_SIZE, max_steps=rows)
        value, gradients = jax.value_and_grad(loss)(state["params"], batch)
        updates, moments = optimizer.update(gradients, state["moments"])
        return {"params": optax.apply_updates(state["params"], updates), "moments": moments}, value

    return step


def train(tasks: list[cd.Task], steps: int, seed: int, checkpoint: pathlib.Path | None) -> Params:
    """Step `k` draws from `fold_in(key, k)`, so the data resumes from the step's number."""
    schedule = optax.cosine_decay_schedule(1e-2, steps)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule))
    params_key, data_key = jax.random.split(jax.random.key(seed))
    params = init_params(params_key, tasks)
    state, first = {"params": params, "moments": optimizer.init(params)}, 0
    if checkpoint:
        import orbax.checkpoint as ocp

        saved = ocp.CheckpointManager(checkpoint.absolute())
        if first := saved.latest_step() or 0:
            state = saved.restore(first, args=ocp.args.StandardRestore(state))
    step_of = [make_step(task, optimizer) for task in tasks]
    for number in (progress := tqdm.trange(first, steps, desc="training", disable=None)):
        state, loss = step_of[number % len(tasks)](state, jax.random.fold_in(data_key, number))
        progress.set_postfix(loss=f"{loss:.4f}", refresh=False)
        if checkpoint and ((number + 1) % SAVE_EVERY == 0 or number + 1 == steps):
            saved.save(number + 1, args=ocp.args.StandardSave(state))
            saved.wait_until_finished()
    return state["params"]


def predict(params: Params, task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    batch = batch._replace(features=batch.features._replace(hints=()))
    return supervision.predictions(batch, run(params, task.name, batch))


def task_of(text: str) -> cd.Task:
    """A name stands for the usual recipe. The network reads the `node_mask` of mixed lengths."""
    if text.isidentifier():
        return cd.training_tasks(text, mixed=True)[0]
    task = cd.Task.from_config(text)
    return task if "node_mask" in task.spec else task.replace(length=[task.length])


def main(argv: list[str] | None = None) -> cd.suites.Report:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", metavar="TASK", nargs="*", default=["bfs"], help="names or texts")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--checkpoint", type=pathlib.Path, help="a folder to save in and resume from"
    )
    parser.add_argument("--report", help="a file for the scores: .csv, .json, .md or .tex")
    arguments = parser.parse_args(argv)

    tasks = [task_of(text) for text in arguments.tasks]
    suite = {
        f"{name} {part}": split
        for part in ("val", "test")
        for name, split in cd.suites.clrs30(tasks, part).items()
    }
    params = train(tasks, arguments.steps, arguments.seed, arguments.checkpoint)
    print(report := cd.suites.run(jax.tree_util.Partial(predict, params), suite, batch_size=8))
    if arguments.report:
        report.save(arguments.report)
    return report


if __name__ == "__main__":
    main()
