"""What dead rows cost: the gradient of a small network through `unroll` and `losses`, at n=16."""

import functools
import pathlib
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
from jax import Array

import clrs_data as cd
from benchmarks import timing
from benchmarks.generation import BATCH_SIZE
from benchmarks.timing import Row
from clrs_data import supervision

_ALGORITHMS = ("bellman_ford", "quickselect", "mst_kruskal")
_LENGTH = 16
_WIDTH = 32
_GROUP_SIZE = 8


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each of `_ALGORITHMS` in `names`, from this checkout and from any other."""
    for name in _ALGORITHMS:
        if name not in names:
            continue
        yield {"algorithm": name, "checkout": "this", **timing.in_new_process(_row, name, True)}
        if other:
            with timing.process(other) as pool:
                row = pool.submit(_row, name, False).result()
            yield {"algorithm": name, "checkout": "other", **row}


def _row(name: str, with_groups: bool) -> Row:
    """The time of a gradient on the task's own rows, on just enough rows, and in groups."""
    (task,) = cd.training_tasks(name, lengths=[_LENGTH])
    batch = task.sample(jax.random.key(0), BATCH_SIZE)
    longest = int(batch.features.lengths.max())
    hints = jax.tree.map(lambda rows: rows[:longest], batch.features.hints)
    trimmed = batch._replace(features=batch.features._replace(hints=hints))
    params = _initial_params(task, supervision.view(batch))

    row: Row = {"rows": task.max_steps, "longest": longest}
    cases: list[tuple[str, cd.Feedback, int | None]] = [
        ("default", batch, None),
        ("just enough", trimmed, None),
    ]
    if with_groups:
        cases.append(("groups", batch, _GROUP_SIZE))
    for label, data, group_size in cases:
        gradient = jax.grad(functools.partial(_loss, task, group_size))
        compiled = jax.jit(gradient).lower(params, data).compile()
        call = functools.partial(compiled, params, data)
        timing.seconds(call)
        row[f"{label} ms"] = 1e3 * timing.median_seconds(call)
        plan = compiled.memory_analysis()
        if label == "default" and plan is not None:
            row["planned MB"] = plan.temp_size_in_bytes / 1e6
    return row


def _initial_params(task: cd.Task, view: supervision.View) -> dict[str, Array]:
    node_width = view.nodes.shape[-1] + view.graph.shape[-1] + _WIDTH
    shapes = {
        "sender": (node_width, _WIDTH),
        "receiver": (node_width, _WIDTH),
        "edge": (view.edges.shape[-1], _WIDTH),
        "message": (_WIDTH, _WIDTH),
        "update": (node_width + _WIDTH, _WIDTH),
        **{name: (_WIDTH, 1) for name, kind in task.spec.items() if kind[0] != cd.Stage.INPUT},
    }
    return {name: jax.random.normal(jax.random.key(0), shape) / 8 for name, shape in shapes.items()}


def _loss(
    task: cd.Task, group_size: int | None, params: dict[str, Array], batch: cd.Feedback
) -> Array:
    step = functools.partial(_step, task, params)
    hidden = jnp.zeros((BATCH_SIZE, _LENGTH, _WIDTH))
    if group_size is None:  # Another checkout may lack the keyword.
        logits, _ = supervision.unroll(step, hidden, batch)
    else:
        logits, _ = supervision.unroll(step, hidden, batch, group_size=group_size)
    return jnp.stack(list(supervision.losses(batch, logits).values())).sum()


def _step(
    task: cd.Task, params: dict[str, Array], hidden: Array, view: supervision.View
) -> tuple[Array, dict[str, Array]]:
    """One round of messages between all pairs, and a linear decoder for each hint and output."""
    graph = jnp.repeat(view.graph[:, None], _LENGTH, axis=1)
    nodes = jnp.concatenate([view.nodes, graph, hidden], -1)
    pairs = (nodes @ params["sender"])[:, :, None] + (nodes @ params["receiver"])[:, None]
    messages = jax.nn.relu(pairs + view.edges @ params["edge"]) @ params["message"]
    hidden = jnp.tanh(jnp.concatenate([nodes, messages.max(1)], -1) @ params["update"])

    logits = {}
    for name, (stage, location, type_) in task.spec.items():
        if stage == cd.Stage.INPUT:
            continue
        if location == cd.Location.EDGE or type_ == cd.Type.POINTER:
            logits[name] = (messages @ params[name])[..., 0]
        elif location == cd.Location.NODE:
            logits[name] = (hidden @ params[name])[..., 0]
        else:
            logits[name] = hidden.max(1) @ params[name]
            if type_ == cd.Type.CATEGORICAL:
                logits[name] = logits[name] * jnp.arange(task.num_classes[name])[None]
            else:
                logits[name] = logits[name][..., 0]
    return hidden, logits
