"""Sizes past the benchmark's: every algorithm at n=160, and five at 1600 and 4096."""

import functools
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType

import jax

import clrs_data as cd
from benchmarks import generation, timing
from benchmarks.timing import Row

_LARGE_ALGORITHMS = ("bfs", "dfs", "dijkstra", "mst_prim", "bellman_ford")
# A case is a length, a batch size, and what is asked for.
_LARGE_CASES = ((1600, 8, "hints"), (1600, 8, "chunks"), (4096, 2, "no hints"))
_CHUNK_LENGTH = 4


def measure_medium(names: Sequence[str]) -> Iterator[Row]:
    """A row for each algorithm, at n=160 and batch 4."""
    for name in names:
        yield {"algorithm": name, **timing.isolated(_time_medium, name)}


def measure_large(names: Sequence[str]) -> Iterator[Row]:
    """A row for each large case of each algorithm that scales. dm-clrs always makes hints."""
    for name in _LARGE_ALGORITHMS:
        if name not in names:
            continue
        for length, batch_size, mode in _LARGE_CASES:
            row = timing.isolated(_time_large, name, length, batch_size, mode)
            if mode == "hints":
                their_ms = 1e3 * batch_size * timing.by_dm_clrs(_their_sample_seconds, name, length)
                row |= {"dm-clrs ms": their_ms, "ratio": their_ms / row["ms"]}
            yield {"algorithm": name, "n": length, "batch": batch_size, "mode": mode, **row}


def _time_medium(name: str) -> Row:
    call = generation.sample_call(name, length=160, batch_size=4)
    timing.compile_call(call)
    seconds = timing.median_seconds(call)
    return generation.speed_columns(call, seconds, reuse=False)


def _time_large(name: str, length: int, batch_size: int, mode: str) -> Row:
    task = cd.make(name, length)
    if mode == "chunks":
        call = _next_chunk_call(task, batch_size)
        calls = 4
    else:
        call = functools.partial(task.sample, jax.random.key(0), batch_size, hints=mode == "hints")
        calls = 1
    megabytes = timing.megabytes(jax.block_until_ready(call()))
    return {"ms": 1e3 * timing.median_seconds(call, calls), "MB": megabytes}


def _next_chunk_call(task: cd.Task, batch_size: int) -> Callable[[], cd.Feedback]:
    """A call that gives a stream's next chunk, and updates the stream's state in place."""
    state = task.init_chunks(jax.random.key(0), batch_size)
    advance = jax.jit(lambda state: task.next_chunk(state, _CHUNK_LENGTH), donate_argnums=0)

    def next_chunk() -> cd.Feedback:
        nonlocal state
        state, chunk = advance(state)
        return chunk

    return next_chunk


def _their_sample_seconds(clrs: ModuleType, name: str, length: int) -> float:
    sampler, _ = clrs.build_sampler(name, -1, length, seed=0, track_max_steps=False)
    return timing.seconds(lambda: sampler.next(1))
