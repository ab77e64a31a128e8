"""The whole of SALSA-CLRS, and dm-clrs's executors on a few of the same graphs."""

import collections
from collections.abc import Iterator
from types import ModuleType

import jax
import numpy as np

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data._loading import SALSA_ALGORITHMS, SALSA_SPLITS

_BATCH_SIZE = 20
_SAMPLES_PER_SPLIT = 1000  # In every split but "train".


def measure() -> Iterator[Row]:
    """A row for the whole suite, and one for each of its algorithms that dm-clrs has."""
    ours = timing.isolated(_time_suite)
    yield {
        "job": "all 102 splits, compiling included",
        "s": sum(ours["s"].values()),
        "peak MB": ours["peak MB"],
    }
    shared_names = [name for name in SALSA_ALGORITHMS if name in cd.SPECS]
    splits = [split for split in SALSA_SPLITS if split != "train"]
    for name in shared_names:
        seconds = sum(ours["s"][name, split] for split in splits)
        problems = [ours["problems"][name, split] for split in splits]
        theirs = timing.by_dm_clrs(_their_seconds, name, problems)
        yield {
            "job": f"{name}, all but train",
            "s": seconds,
            "dm-clrs s": theirs,
            "ratio": theirs / seconds,
        }


def _time_suite() -> Row:
    """The seconds that each split takes, and one problem from each, by algorithm and split."""
    seconds = {}
    problems = {}
    for name in SALSA_ALGORITHMS:
        for split in SALSA_SPLITS:
            seconds[name, split], problems[name, split] = _time_split(name, split)
        jax.clear_caches()
    return {"s": seconds, "problems": problems}


def _time_split(name: str, split: str) -> tuple[float, dict[str, np.ndarray]]:
    """The seconds that a split takes, and the inputs of the first sample in its last batch."""
    batches = map(jax.block_until_ready, cd.salsa_batches(name, split, _BATCH_SIZE))
    last_batch: collections.deque[cd.Feedback] = collections.deque(maxlen=1)
    seconds = timing.seconds(lambda: last_batch.extend(batches))
    inputs = jax.device_get(last_batch.pop().features.inputs)
    return seconds, {probe.name: np.array(probe.data[0]) for probe in inputs}


def _their_seconds(clrs: ModuleType, name: str, problems: list[dict[str, np.ndarray]]) -> float:
    """dm-clrs's time to solve whole splits, scaled up from one problem of each, without drawing."""
    execute = getattr(clrs.algorithms, name)

    def problem_seconds(inputs: dict[str, np.ndarray]) -> float:
        n = len(inputs["pos"])
        matrix = np.zeros((n, n))
        np.add.at(matrix, (inputs["senders"], inputs["receivers"]), inputs["A"])
        arguments = (matrix, inputs["s"].argmax()) if "s" in inputs else (matrix,)

        def solve() -> object:
            result, _ = execute(*arguments)
            return result

        return timing.seconds(solve)

    return _SAMPLES_PER_SPLIT * sum(map(problem_seconds, problems))
