"""What validation costs: `suites.run` called again with new parameters, at n=16."""

import functools
import pathlib
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
from jax import Array

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data import supervision

_ALGORITHMS = ("bfs", "bellman_ford", "dijkstra")  # Whose hints and outputs are on the nodes.
_SAMPLES = 64
_WIDTH = 32


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each of `_ALGORITHMS` in `names`, from this checkout and from any other."""
    for name in _ALGORITHMS:
        if name not in names:
            continue
        yield {"algorithm": name, "checkout": "this", **timing.in_new_process(_row, name)}
        if other:
            with timing.process(other) as pool:
                row = pool.submit(_row, name).result()
            yield {"algorithm": name, "checkout": "other", **row}


def _row(name: str) -> Row:
    """The seconds of a first call and of a second, whose parameters are others."""
    task = cd.make(name, 16)
    suite = cd.suites.sweep(task, _SAMPLES)
    view = supervision.view(task.sample(jax.random.key(0), 1, max_steps=1))
    row: Row = {}
    for seed, call in enumerate(("first", "second")):
        predict = jax.tree_util.Partial(_predict, _params(task, view, seed))
        run = functools.partial(cd.suites.run, predict, suite, progress=False)
        row[f"{call} call s"] = timing.seconds(run)
    return row


def _params(task: cd.Task, view: supervision.View, seed: int) -> dict[str, Array]:
    node_width = view.nodes.shape[-1] + _WIDTH
    shapes = {
        "sender": (node_width, _WIDTH),
        "receiver": (node_width, _WIDTH),
        "edge": (view.edges.shape[-1], _WIDTH),
        "message": (_WIDTH, _WIDTH),
        **{name: (_WIDTH,) for name, kind in task.spec.items() if kind[0] != cd.Stage.INPUT},
    }
    key = jax.random.key(seed)
    return {name: jax.random.normal(key, shape) / 8 for name, shape in shapes.items()}


def _predict(params: dict[str, Array], task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    def step(hidden: Array, view: supervision.View) -> tuple[Array, dict[str, Array]]:
        """One round of messages between all pairs, and a linear decoder for each probe."""
        nodes = jnp.concatenate([view.nodes, hidden], -1)
        pairs = (nodes @ params["sender"])[:, :, None] + (nodes @ params["receiver"])[:, None]
        messages = jax.nn.relu(pairs + view.edges @ params["edge"]) @ params["message"]
        hidden = jnp.tanh(messages.max(1))
        logits = {
            name: (messages if type_ == cd.Type.POINTER else hidden) @ params[name]
            for name, (stage, _, type_) in task.spec.items()
            if stage != cd.Stage.INPUT
        }
        return hidden, logits

    hidden = jnp.zeros((len(batch.features.lengths), task.num_nodes, _WIDTH))
    logits, _ = supervision.unroll(step, hidden, batch)
    return supervision.predictions(batch, logits)
