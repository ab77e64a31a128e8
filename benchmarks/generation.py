"""The ways to get a batch of 32, each beside dm-clrs's."""

import contextlib
import functools
import itertools
import pathlib
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.memory import peak_bytes
from benchmarks.timing import Row

BATCH_SIZE = 32
CHUNK_LENGTH = 16
_RUNS, _SECONDS_PER_RUN = 7, 0.03
_CHUNKS_PER_RUN = 64  # Enough to include the chunks that draw and solve new problems.


class _Path(NamedTuple):
    label: str
    against: Any  # Which of dm-clrs's times it is held against.
    call: Callable[[], Any]
    calls: int = 1  # A run makes a multiple of this many.
    reuse: bool = False
    batches: float = 1  # How many of dm-clrs's batches one call gives.


_current: list[_Path] = []  # In a process that is being timed.


def measure(
    names: Sequence[str], large_batches: Sequence[int], other: pathlib.Path | None, quick: bool
) -> Iterator[Row]:
    """`other` is a checkout to time as well. `quick` keeps to the README's figures."""
    checkouts = [None, other] if other else [None]
    together = 2 if quick else 1  # Most of the time goes to compiling, which two can do at once.
    for start in range(0, len(names), together):
        group = names[start : start + together]
        theirs = {name: timing.by_dm_clrs(_theirs, name, quick) for name in group}
        with contextlib.ExitStack() as stack:
            pools = {
                name: [stack.enter_context(timing.process(each)) for each in checkouts]
                for name in group
            }
            while _prepare_all(pools, tuple(large_batches), quick):
                for name in group:
                    row = _timed_in_turns(pools[name], name, quick)
                    reference = 1e3 * theirs[name][row.pop("against")] * row.pop("batches")
                    yield row | {"dm-clrs ms": reference, "ratio": reference / row["ms"]}


def _prepare_all(pools: Mapping[str, Sequence[ProcessPoolExecutor]], *arguments: Any) -> bool:
    """Waits for them all, so that none compiles while another is timed."""
    futures = [pool.submit(_prepare, name, *arguments) for name in pools for pool in pools[name]]
    prepared = [future.result() for future in futures]
    return all(prepared)


def _timed_in_turns(pools: Sequence[ProcessPoolExecutor], name: str, quick: bool) -> Row:
    """The checkouts take turns, since a shared machine's speed drifts from second to second."""
    runs = [[pool.submit(_run).result() for pool in pools] for _ in range(_RUNS)]
    ours, *others = map(statistics.median, zip(*runs, strict=True))
    row = pools[0].submit(_row, name, ours, quick).result()
    return row | ({"over the other": others[0] / ours} if others else {})


def _prepare(*arguments: Any) -> bool:
    """Moves this process on to its next path, if there is one."""
    _current[:] = itertools.islice(_paths_of_process(*arguments), 1)
    for path in _current:
        timing.seconds(path.call), timing.seconds(path.call)
    return bool(_current)


def _run() -> float:
    (path,) = _current
    times: list[float] = []
    while sum(times) < _SECONDS_PER_RUN:
        times += [timing.seconds(path.call) for _ in range(path.calls)]
    return statistics.mean(times)


def _row(name: str, seconds: float, quick: bool) -> Row:
    (path,) = _current
    return {
        "path": path.label,
        "algorithm": name,
        **({"ms": 1e3 * seconds} if quick else _beside_a_fill(path.call, seconds, path.reuse)),
        "peak MB": peak_bytes() / 1e6,
        "against": path.against,
        "batches": path.batches,
    }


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


def timed(call: Callable[[], Any]) -> Row:
    timing.seconds(call), timing.seconds(call)
    return _beside_a_fill(call, timing.median_seconds(call), reuse=False)


def _beside_a_fill(call: Callable[[], Any], seconds: float, reuse: bool) -> Row:
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), call())
    return {
        "ms": 1e3 * seconds,
        "MB": timing.megabytes(shapes),
        "over limit": seconds / timing.fill_seconds(shapes, reuse),
    }


@functools.cache
def _paths_of_process(name: str, large_batches: Sequence[int], quick: bool) -> Iterator[_Path]:
    """One iterator, which each call of `_prepare` advances."""
    for length, calls in ((16, 32), (64, 1)):
        sampler, _ = cd.build_sampler(name, -1, length, seed=0)
        seeded = functools.partial(sampler.next, BATCH_SIZE)
        timing.warm_up(seeded)
        keyed = sampling(name, length, BATCH_SIZE)
        for label, call in (("Sampler.next", seeded), ("Task.sample", keyed)):
            yield _Path(f"{label}, n={length}", length, call, calls)
            if length == 64:
                yield _Path(f"{label}, n=64, into=", length, timing.recycling(call), reuse=True)
    if quick:
        return
    for size in large_batches:
        large = sampling(name, 16, size)
        yield _Path(f"Task.sample, n=16, batch {size}", 16, large, batches=size / BATCH_SIZE)
    pool = _pool(cd, name)
    yield _Path("chunkify", "chunkify", _chunking(cd, pool), _CHUNKS_PER_RUN)
    yield _Path(
        "chunkify, one batch repeated", "repeated", _chunking(cd, pool[:1]), _CHUNKS_PER_RUN
    )
    whole = (batch for _, batch in cd.Loader(cd.make(name, 16), BATCH_SIZE))
    yield _Path("Loader", 16, whole.__next__, 32)
    for label, recycle in (("Chunked Loader", False), ("Chunked Loader, recycle=True", True)):
        loader = cd.Loader(cd.make(name, 16), BATCH_SIZE, 0, CHUNK_LENGTH, recycle=recycle)
        chunks = (chunk for _, chunk in loader)
        yield _Path(label, "both", chunks.__next__, _CHUNKS_PER_RUN, recycle)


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
