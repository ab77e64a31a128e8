"""The ways to get a batch of 32, each beside dm-clrs's.

With `--beside`, this module also runs against another checkout's clrs_data. So it, and the modules
that it imports, use only public names.
"""

import contextlib
import functools
import itertools
import pathlib
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from types import ModuleType
from typing import NamedTuple

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.memory import peak_bytes
from benchmarks.timing import Row

BATCH_SIZE = 32
_CHUNK_LENGTH = 16
_RUNS = 7
_SECONDS_PER_RUN = 0.03
_CHUNKS_PER_RUN = 64  # Enough to include the chunks that draw and solve new problems.


class _Path(NamedTuple):
    """One way to get a batch or a chunk, and how it is timed."""

    label: str
    baseline: str  # The key of `_their_seconds` that the path is compared with.
    call: Callable[[], object]
    calls: int = 1  # A run makes a multiple of this many calls.
    reuse: bool = False  # Whether a call writes into the memory of an earlier result.
    batches: float = 1  # How many of dm-clrs's batches one call gives.


# The path that a worker process is timing. It stays in the worker, since calls cannot be pickled.
_current_path: _Path | None = None


def measure(
    names: Sequence[str], large_batches: Sequence[int], other: pathlib.Path | None, quick: bool
) -> Iterator[Row]:
    """A row for each algorithm and path.

    Args:
      names: The algorithms.
      large_batches: More batch sizes at which to time `Task.sample`.
      other: Another checkout, to time as well.
      quick: Whether to keep to `Sampler.next` and `Task.sample` at batch 32.
    """
    checkouts = [None, other] if other else [None]
    group_size = 2 if quick else 1  # Most of the time goes to compiling, which two can do at once.
    for start in range(0, len(names), group_size):
        group = names[start : start + group_size]
        yield from _measure_group(group, checkouts, tuple(large_batches), quick)


def _measure_group(
    names: Sequence[str],
    checkouts: Sequence[pathlib.Path | None],
    large_batches: tuple[int, ...],
    quick: bool,
) -> Iterator[Row]:
    """The rows of algorithms that compile side by side. Each has a worker for each checkout."""
    their_seconds = {name: timing.by_dm_clrs(_their_seconds, name, quick) for name in names}
    with contextlib.ExitStack() as stack:
        workers = {
            name: [stack.enter_context(timing.process(checkout)) for checkout in checkouts]
            for name in names
        }
        while _advance_workers(workers, large_batches, quick):
            for name in names:
                row = _time_in_turns(workers[name], name, quick)
                baseline = row.pop("baseline")
                batches = row.pop("batches")
                their_ms = 1e3 * their_seconds[name][baseline] * batches
                yield row | {"dm-clrs ms": their_ms, "ratio": their_ms / row["ms"]}


def _advance_workers(
    workers: Mapping[str, Sequence[ProcessPoolExecutor]],
    large_batches: tuple[int, ...],
    quick: bool,
) -> bool:
    """Moves every worker on to its next path, and returns whether there is one.

    It waits for all the workers, so that none compiles while another is timed.
    """
    futures = [
        worker.submit(_advance_path, name, large_batches, quick)
        for name in workers
        for worker in workers[name]
    ]
    have_paths = [future.result() for future in futures]
    return all(have_paths)


def _time_in_turns(workers: Sequence[ProcessPoolExecutor], name: str, quick: bool) -> Row:
    """The row of the workers' current path. The first worker has this checkout.

    The workers take turns, since a shared machine's speed drifts from second to second.
    """
    runs = [[worker.submit(_time_one_run).result() for worker in workers] for _ in range(_RUNS)]
    ours, *others = map(statistics.median, zip(*runs, strict=True))
    row = workers[0].submit(_path_row, name, ours, quick).result()
    if others:
        row["over the other"] = others[0] / ours
    return row


def _advance_path(name: str, large_batches: tuple[int, ...], quick: bool) -> bool:
    """Compiles this worker's next path, and returns whether there is one."""
    global _current_path
    _current_path = next(_remaining_paths(name, large_batches, quick), None)
    if _current_path is None:
        return False
    timing.compile_call(_current_path.call)
    return True


def _time_one_run() -> float:
    """The mean seconds of a call of this worker's path, over at least `_SECONDS_PER_RUN`."""
    path = _current_path
    assert path is not None
    times: list[float] = []
    while sum(times) < _SECONDS_PER_RUN:
        times += [timing.seconds(path.call) for _ in range(path.calls)]
    return statistics.mean(times)


def _path_row(name: str, seconds: float, quick: bool) -> Row:
    """The row of this worker's path, with what is needed to compare it with dm-clrs."""
    path = _current_path
    assert path is not None
    speed = {"ms": 1e3 * seconds} if quick else speed_columns(path.call, seconds, path.reuse)
    return {
        "path": path.label,
        "algorithm": name,
        **speed,
        "peak MB": peak_bytes() / 1e6,
        "baseline": path.baseline,
        "batches": path.batches,
    }


def sample_call(name: str, length: int, batch_size: int) -> Callable[..., cd.Feedback]:
    """A call of `Task.sample` on a fixed key, with `max_steps` at that batch's longest."""
    task = cd.make(name, length)
    key = jax.random.key(0)
    longest = int(task.sample(key, batch_size, hints=False).features.lengths.max())
    return functools.partial(task.sample, key, batch_size, max_steps=longest)


def speed_columns(call: Callable[[], object], seconds: float, reuse: bool) -> Row:
    """A call's time, the size of its result, and its time over that of filling as much memory."""
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), call())
    return {
        "ms": 1e3 * seconds,
        "MB": timing.megabytes(shapes),
        "over limit": seconds / timing.fill_seconds(shapes, reuse),
    }


@functools.cache
def _remaining_paths(name: str, large_batches: tuple[int, ...], quick: bool) -> Iterator[_Path]:
    """This worker's paths. The iterator is cached, so each call resumes where the last stopped."""
    for length, calls in ((16, 32), (64, 1)):
        baseline = f"n={length}"
        sampler, _ = cd.build_sampler(name, -1, length, seed=0)
        seeded_call = functools.partial(sampler.next, BATCH_SIZE)
        timing.warm_up(seeded_call)
        keyed_call = sample_call(name, length, BATCH_SIZE)
        for label, call in (("Sampler.next", seeded_call), ("Task.sample", keyed_call)):
            yield _Path(f"{label}, n={length}", baseline, call, calls)
            if length == 64:
                yield _Path(f"{label}, n=64, into=", baseline, timing.recycling(call), reuse=True)
    if quick:
        return

    for size in large_batches:
        large_call = sample_call(name, 16, size)
        label = f"Task.sample, n=16, batch {size}"
        yield _Path(label, "n=16", large_call, batches=size / BATCH_SIZE)

    batches = _pool_batches(cd, name)
    yield _Path("chunkify", "chunkify", _chunkify_call(cd, batches), _CHUNKS_PER_RUN)
    yield _Path(
        "chunkify, one batch repeated", "repeated", _chunkify_call(cd, batches[:1]), _CHUNKS_PER_RUN
    )

    whole_batches = (batch for _, batch in cd.Loader(cd.make(name, 16), BATCH_SIZE))
    yield _Path("Loader", "n=16", whole_batches.__next__, calls=32)
    for label, recycle in (("Chunked Loader", False), ("Chunked Loader, recycle=True", True)):
        task = cd.make(name, 16)
        loader = cd.Loader(task, BATCH_SIZE, chunk_length=_CHUNK_LENGTH, recycle=recycle)
        chunks = (chunk for _, chunk in loader)
        yield _Path(label, "sample and chunkify", chunks.__next__, _CHUNKS_PER_RUN, reuse=recycle)


def their_batch_seconds(clrs: ModuleType, name: str, length: int) -> float:
    """The seconds that dm-clrs takes to draw and solve one batch."""
    sampler, _ = clrs.build_sampler(name, -1, length, seed=0, track_max_steps=False)
    return timing.median_seconds(functools.partial(sampler.next, BATCH_SIZE))


def _their_seconds(clrs: ModuleType, name: str, quick: bool) -> dict[str, float]:
    """dm-clrs's seconds for one batch or chunk, for each `_Path.baseline`."""
    seconds = {f"n={length}": their_batch_seconds(clrs, name, length) for length in (16, 64)}
    if quick:
        return seconds
    batches = _pool_batches(clrs, name)
    seconds["chunkify"] = timing.median_seconds(_chunkify_call(clrs, batches), calls=16)
    seconds["repeated"] = timing.median_seconds(_chunkify_call(clrs, batches[:1]), calls=16)
    # A chunk needs its share of a batch. Both parts are linear, so they are timed apart.
    mean_length = sum(batch.features.lengths.mean() for batch in batches) / len(batches)
    sampling_share = seconds["n=16"] * _CHUNK_LENGTH / mean_length
    seconds["sample and chunkify"] = seconds["chunkify"] + sampling_share
    return seconds


def _pool_batches(library: ModuleType, name: str) -> list[cd.Feedback]:
    """Batches at n=16 from a small pool, made ahead so that chunking is timed alone."""
    sampler, _ = library.build_sampler(name, 2 * BATCH_SIZE, 16, seed=0)
    return [sampler.next(BATCH_SIZE) for _ in range(61)]


def _chunkify_call(library: ModuleType, batches: list[cd.Feedback]) -> Callable[[], object]:
    """A call that gives the next chunk of an endless cycle of `batches`."""
    chunks = library.chunkify(itertools.cycle(batches), _CHUNK_LENGTH)
    return functools.partial(next, chunks)
