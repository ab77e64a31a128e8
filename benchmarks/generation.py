"""The ways to get a batch of 32, each beside dm-clrs's."""

import functools
import itertools
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

BATCH_SIZE = 32
CHUNK_LENGTH = 16
_CHUNKS_PER_RUN = 64  # Enough to include the chunks that draw and solve new problems.


def measure(
    names: Sequence[str], large_batches: Sequence[int], other: pathlib.Path | None, quick: bool
) -> Iterator[Row]:
    """`other` is a checkout to time as well. `quick` keeps to the paths of the README."""
    for name in names:
        ours = timing.isolated(_ours, name, large_batches, quick)
        beside = other and timing.isolated(_ours, name, large_batches, quick, checkout=other)
        theirs = timing.by_dm_clrs(_theirs, name, quick)
        for path, row in ours["paths"].items():
            reference = theirs[row.pop("against")] * row.pop("batches", 1)
            row |= {"dm-clrs ms": 1e3 * reference, "ratio": 1e3 * reference / row["ms"]}
            if beside:
                row["over the other"] = beside["paths"][path]["ms"] / row["ms"]
            yield {"path": path, "algorithm": name, **row, "peak MB": ours["peak MB"]}


def sampling(name: str, length: int, batch_size: int) -> Callable[..., cd.Feedback]:
    """`Task.sample`, with `max_steps` at the batch's longest."""
    task, key = cd.make(name, length), jax.random.key(0)
    longest = int(task.sample(key, batch_size, hints=False).features.lengths.max())
    return functools.partial(task.sample, key, batch_size, max_steps=longest)


def streaming(task: cd.Task, batch_size: int, chunk_length: int) -> Callable[[], cd.Feedback]:
    state = task.init_chunks(jax.random.key(0), batch_size)
    advance = jax.jit(lambda state: task.next_chunk(state, chunk_length), donate_argnums=0)

    def next_chunk() -> cd.Feedback:
        nonlocal state
        state, chunk = advance(state)
        return chunk

    return next_chunk


def timed(call: Callable[[], Any], calls: int = 1, *, reuse: bool = False) -> Row:
    timing.seconds(call), timing.seconds(call)
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), call())
    steady, limit = timing.median_seconds(call, calls), timing.fill_seconds(shapes, reuse)
    return {
        "ms": 1e3 * steady,
        "MB": timing.megabytes(shapes),
        "over limit": steady / limit,
    }


def _ours(name: str, large_batches: Sequence[int], quick: bool) -> Row:
    paths = {}

    def add(path: str, against: Any, call: Any, calls: int = 1, reuse: bool = False) -> None:
        paths[path] = timed(call, calls, reuse=reuse) | {"against": against}

    for length, calls in ((16, 32), (64, 1)):
        sampler, _ = cd.build_sampler(name, -1, length, seed=0)
        seeded = functools.partial(sampler.next, BATCH_SIZE)
        timing.warm_up(seeded)
        for path, call in (
            ("Sampler.next", seeded),
            ("Task.sample", sampling(name, length, BATCH_SIZE)),
        ):
            add(f"{path}, n={length}", length, call, calls)
            if length == 64:
                add(f"{path}, n=64, into=", length, timing.recycling(call), reuse=True)
    if quick:
        return {"paths": paths}
    for size in large_batches:
        add(path := f"Task.sample, n=16, batch {size}", 16, sampling(name, 16, size))
        paths[path]["batches"] = size / BATCH_SIZE
    batches = _pool(cd, name)
    add("chunkify", "chunkify", _chunking(cd, batches), _CHUNKS_PER_RUN)
    add("chunkify, one batch repeated", "repeated", _chunking(cd, batches[:1]), _CHUNKS_PER_RUN)
    whole = (batch for _, batch in cd.Loader(cd.make(name, 16), BATCH_SIZE))
    add("Loader", 16, whole.__next__, 32)
    for path, recycle in (("Chunked Loader", False), ("Chunked Loader, recycle=True", True)):
        loader = cd.Loader(cd.make(name, 16), BATCH_SIZE, 0, CHUNK_LENGTH, recycle=recycle)
        chunks = (chunk for _, chunk in loader)
        add(path, "both", chunks.__next__, _CHUNKS_PER_RUN, recycle)
    return {"paths": paths}


def _theirs(clrs: Any, name: str, quick: bool) -> dict[Any, float]:
    times: dict[Any, float] = {}
    for length in (16, 64):
        sampler, _ = clrs.build_sampler(name, -1, length, seed=0, track_max_steps=False)
        times[length] = timing.median_seconds(functools.partial(sampler.next, BATCH_SIZE))
    if quick:
        return times
    batches = _pool(clrs, name)
    times["chunkify"] = timing.median_seconds(_chunking(clrs, batches), 16)
    times["repeated"] = timing.median_seconds(_chunking(clrs, batches[:1]), 16)
    # A chunk needs its share of a batch: both parts are linear, so they are timed apart.
    mean_length = sum(batch.features.lengths.mean() for batch in batches) / len(batches)
    return times | {"both": times["chunkify"] + times[16] * CHUNK_LENGTH / mean_length}


def _pool(library: Any, name: str) -> list[Any]:
    sampler, _ = library.build_sampler(name, 2 * BATCH_SIZE, 16, seed=0)
    return [sampler.next(BATCH_SIZE) for _ in range(61)]


def _chunking(library: Any, batches: list[Any]) -> Callable[[], Any]:
    return functools.partial(next, library.chunkify(itertools.cycle(batches), CHUNK_LENGTH))
