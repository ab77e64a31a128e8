"""What dead rows cost: the gradient of a small network through `unroll` and `losses`, at n=16."""

import functools
import pathlib
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
from jax import Array

import clrs_data as cd
from benchmarks import small_network, timing
from benchmarks.generation import BATCH_SIZE
from benchmarks.timing import Row
from clrs_data import supervision

_ALGORITHMS = ("bellman_ford", "quickselect", "mst_kruskal")
_LENGTH = 16
_GROUP_SIZE = 8


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each of `_ALGORITHMS` in `names`, from this checkout and from any other."""
    for name in _ALGORITHMS:
        if name not in names:
            continue
        yield {"algorithm": name, "checkout": "this", **timing.in_new_process(_row, name, True)}
        if other:
            row = timing.in_checkout(other, _row, name, False)
            yield {"algorithm": name, "checkout": "other", **row}


def _row(name: str, with_groups: bool) -> Row:
    """The time of a gradient on the task's own rows, on just enough rows, and in groups."""
    (task,) = cd.training_tasks(name, lengths=[_LENGTH])
    batch = task.sample(jax.random.key(0), BATCH_SIZE)
    longest = int(batch.features.lengths.max())
    hints = jax.tree.map(lambda rows: rows[:longest], batch.features.hints)
    trimmed = batch._replace(features=batch.features._replace(hints=hints))
    params = small_network.initial_params(task, seed=0)

    row: Row = {"rows": task.max_steps, "longest": longest}
    cases: list[tuple[str, cd.Feedback, dict[str, int]]] = [
        ("default", batch, {}),
        ("just enough", trimmed, {}),
    ]
    if with_groups:
        cases.append(("groups", batch, {"group_size": _GROUP_SIZE}))
    for label, data, options in cases:
        gradient = jax.grad(functools.partial(_loss, task, options))
        compiled = jax.jit(gradient).lower(params, data).compile()
        call = functools.partial(compiled, params, data)
        timing.seconds(call)
        row[f"{label} ms"] = 1e3 * timing.median_seconds(call)
        plan = compiled.memory_analysis()
        if label == "default" and plan is not None:
            row["planned MB"] = plan.temp_size_in_bytes / 1e6
    return row


def _loss(
    task: cd.Task, options: dict[str, int], params: dict[str, Array], batch: cd.Feedback
) -> Array:
    logits = small_network.logits(params, task, batch, **options)
    return jnp.stack(list(supervision.losses(batch, logits).values())).sum()
