"""Sizes past the benchmark's: every algorithm at n=160, and five at 1600 and 4096."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax

import clrs_data as cd
from benchmarks import generation, timing
from benchmarks.timing import Row

SCALABLE = ("bfs", "dfs", "dijkstra", "mst_prim", "bellman_ford")
_CHUNK_LENGTH = 4


def measure_medium(names: Sequence[str]) -> Iterator[Row]:
    for name in names:
        yield {"algorithm": name, **timing.isolated(_medium, name)}


def measure_large(names: Sequence[str]) -> Iterator[Row]:
    for name in (name for name in SCALABLE if name in names):
        for length, batch_size, mode in (
            (1600, 8, "hints"),
            (1600, 8, "chunks"),
            (4096, 2, "no hints"),
        ):
            row = timing.isolated(_large, name, length, batch_size, mode)
            if mode == "hints":
                theirs = 1e3 * batch_size * timing.by_dm_clrs(_one_sample, name, length)
                row |= {"dm-clrs ms": theirs, "ratio": theirs / row["ms"]}
            yield {"algorithm": name, "n": length, "batch": batch_size, "mode": mode, **row}


def _medium(name: str) -> Row:
    return generation.timed(generation.sampling(name, 160, 4))


def _large(name: str, length: int, batch_size: int, mode: str) -> Row:
    task = cd.make(name, length)
    if mode == "chunks":
        call, calls = generation.streaming(task, batch_size, _CHUNK_LENGTH), 4
    else:
        call, calls = (
            functools.partial(task.sample, jax.random.key(0), batch_size, hints=mode == "hints"),
            1,
        )
    size = timing.megabytes(jax.block_until_ready(call()))
    return {"ms": 1e3 * timing.median_seconds(call, calls), "MB": size}


def _one_sample(clrs: Any, name: str, length: int) -> float:
    sampler, _ = clrs.build_sampler(name, -1, length, seed=0, track_max_steps=False)
    return timing.seconds(lambda: sampler.next(1))
