"""Edge lists: large graphs beside SciPy's Dijkstra, and n=1600 beside our dense path."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import jax
import numpy as np
from scipy.sparse import csgraph, csr_array

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

# An algorithm that takes a step for each node is timed at several sizes, to show how it grows.
_GROWING_SIZES = (2**14, 10 * 2**14, 10**6)
_SIZES = {
    "bfs": (10**6,),
    "bellman_ford": (10**6,),
    "dijkstra": _GROWING_SIZES,
    "mst_prim": _GROWING_SIZES,
    "dfs": _GROWING_SIZES,
}
_CHUNK_LENGTH = 16
_BATCH_SIZE = 8


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each algorithm and size. An algorithm's first row also has chunks and dense."""
    for name in names:
        if name not in _SIZES:
            continue
        rows = [_row(name, n) for n in _SIZES[name]]
        rows[0]["chunk ms"] = 1e3 * timing.in_new_process(_chunk_seconds, name, 2**14)
        rows[0]["over dense at 1600"] = timing.in_new_process(_speed_over_dense, name)
        yield from rows


def measure_largest() -> Iterator[Row]:
    """The rows of bfs at a million and at ten million nodes."""
    for n in (10**6, 10**7):
        yield _row("bfs", n)


def _row(name: str, n: int) -> Row:
    return {"algorithm": name, "n": n, **timing.isolated(_time_one_graph, name, n)}


def _task(name: str, n: int, sparse: bool = True) -> cd.Task:
    return cd.make(name, n, graph="watts_strogatz", k=8, sparse=sparse)


def _time_one_graph(name: str, n: int) -> Row:
    """The times to draw a graph and to solve it. Each is timed once, after compiling."""
    cd.set_memory_limit(2**34)
    task = _task(name, n)
    key = jax.random.key(0)
    draw = jax.jit(lambda key: task.problems(key, 1)).lower(key).compile()
    problems: dict[str, jax.Array] = {}

    def draw_and_keep() -> dict[str, jax.Array]:
        problems.update(draw(key))
        return problems

    draw_seconds = timing.seconds(draw_and_keep)
    solve = jax.jit(lambda problems: task.run(problems, hints=False)).lower(problems).compile()
    solve_seconds = timing.seconds(lambda: solve(problems))
    return {
        "draw s": draw_seconds,
        "solve s": solve_seconds,
        "over SciPy's time": solve_seconds / _scipy_seconds(problems, n),
    }


def _scipy_seconds(problems: Mapping[str, jax.Array], n: int) -> float:
    """The time of SciPy's Dijkstra on the first problem's graph."""
    weights = np.asarray(problems["A"][0])
    senders = np.asarray(problems["senders"][0])
    receivers = np.asarray(problems["receivers"][0])
    is_edge = weights != 0
    ends = (senders[is_edge], receivers[is_edge])
    matrix = csr_array((weights[is_edge].astype(float), ends), shape=(n, n))
    return timing.seconds(lambda: csgraph.dijkstra(matrix, indices=0, return_predecessors=True))


def _chunk_seconds(name: str, n: int) -> float:
    """The time of one chunk of one graph from a `Loader`, after compiling."""
    loader = cd.Loader(_task(name, n), 1, chunk_length=_CHUNK_LENGTH)

    def next_chunk() -> cd.Feedback:
        _, chunk = next(loader)
        return chunk

    timing.seconds(next_chunk)
    return timing.median_seconds(next_chunk)


def _speed_over_dense(name: str) -> float:
    """How many times as fast edge lists are as matrices, at n=1600 without hints."""

    def batch_seconds(task: cd.Task) -> float:
        call = functools.partial(task.sample, jax.random.key(0), _BATCH_SIZE, hints=False)
        timing.seconds(call)
        return timing.median_seconds(call)

    dense_seconds = batch_seconds(_task(name, 1600, sparse=False))
    sparse_seconds = batch_seconds(_task(name, 1600))
    return dense_seconds / sparse_seconds
