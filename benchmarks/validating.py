"""What validation costs: `suites.run` called again with new parameters, at n=16."""

import pathlib
from collections.abc import Iterator, Sequence

import jax
from jax import Array

import clrs_data as cd
from benchmarks import small_network, timing
from benchmarks.timing import Row
from clrs_data import supervision

_ALGORITHMS = ("bfs", "bellman_ford", "dijkstra")
_SAMPLES = 64


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each of `_ALGORITHMS` in `names`, with any other checkout's second call."""
    for name in _ALGORITHMS:
        if name not in names:
            continue
        first, second = timing.in_new_process(_seconds_of_two_calls, name)
        row = {"algorithm": name, "first call s": first, "second call s": second}
        if other:
            _, row["the other's second s"] = timing.in_checkout(other, _seconds_of_two_calls, name)
        yield row


def _seconds_of_two_calls(name: str) -> list[float]:
    """The seconds of a first call and of a second, whose parameters are others."""
    task = cd.make(name, 16)
    suite = cd.suites.sweep(task, _SAMPLES)

    def seconds(seed: int) -> float:
        predict = jax.tree_util.Partial(_predict, small_network.initial_params(task, seed))
        return timing.seconds(lambda: cd.suites.run(predict, suite, progress=False))

    return [seconds(seed) for seed in range(2)]


def _predict(params: dict[str, Array], task: cd.Task, batch: cd.Feedback) -> dict[str, Array]:
    return supervision.predictions(batch, small_network.logits(params, task, batch))
