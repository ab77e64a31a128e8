"""The whole of SALSA-CLRS, and dm-clrs's executors on a few of the same graphs."""

import collections
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data._loading import SALSA_ALGORITHMS, SALSA_SPLITS

_BATCH_SIZE = 20


def measure() -> Iterator[Row]:
    ours = timing.isolated(_suite)
    yield {
        "job": "all 102 splits, compiling included",
        "s": sum(ours["s"].values()),
        "peak MB": ours["peak MB"],
    }
    for name in filter(cd.SPECS.__contains__, SALSA_ALGORITHMS):
        splits = [split for split in SALSA_SPLITS if split != "train"]
        seconds = sum(ours["s"][name, split] for split in splits)
        theirs = timing.by_dm_clrs(_theirs, name, [ours["problems"][name, x] for x in splits])
        yield {
            "job": f"{name}, all but train",
            "s": seconds,
            "dm-clrs s": theirs,
            "ratio": theirs / seconds,
        }


def _suite() -> Row:
    seconds, problems = {}, {}
    for name in SALSA_ALGORITHMS:
        for split in SALSA_SPLITS:
            batches = map(jax.block_until_ready, cd.salsa_batches(name, split, _BATCH_SIZE))
            last: collections.deque[cd.Feedback] = collections.deque(maxlen=1)
            seconds[name, split] = timing.seconds(lambda: last.extend(batches))  # noqa: B023
            problems[name, split] = {
                p.name: np.array(p.data[0]) for p in jax.device_get(last[0].features.inputs)
            }
        jax.clear_caches()
    return {"s": seconds, "problems": problems}


def _theirs(clrs: Any, name: str, problems: list[dict[str, np.ndarray]]) -> float:
    """For 1000 samples of each split, from the time of one. Drawing is not counted."""

    def seconds(inputs: dict[str, np.ndarray]) -> float:
        A = np.zeros((len(inputs["pos"]),) * 2)
        np.add.at(A, (inputs["senders"], inputs["receivers"]), inputs["A"])
        arguments = (A, inputs["s"].argmax()) if "s" in inputs else (A,)
        return timing.seconds(lambda: getattr(clrs.algorithms, name)(*arguments)[0])

    return 1000 * sum(map(seconds, problems))
