"""Edge lists: large graphs beside SciPy's Dijkstra, and n=1600 beside our dense path."""

import functools
from collections.abc import Iterator, Sequence

import jax
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

_STEP_A_NODE = (2**14, 10 * 2**14, 10**6)
_SIZES = {
    "bfs": (10**6,),
    "bellman_ford": (10**6,),
    "dijkstra": _STEP_A_NODE,
    "mst_prim": _STEP_A_NODE,
    "dfs": _STEP_A_NODE,
}
_CHUNK_LENGTH, _BATCH_SIZE = 16, 8


def measure(names: Sequence[str]) -> Iterator[Row]:
    for name in filter(_SIZES.__contains__, names):
        first, *others = (_sized(name, n) for n in _SIZES[name])
        first["chunk ms"] = timing.isolated(_chunks, name, 2**14)["ms"]
        first["over dense at 1600"] = timing.isolated(_beside_dense, name)["ratio"]
        yield from (first, *others)


def measure_largest() -> Iterator[Row]:
    return (_sized("bfs", n) for n in (10**6, 10**7))


def _sized(name: str, n: int) -> Row:
    return {"algorithm": name, "n": n, **timing.isolated(_large, name, n)}


def _task(name: str, n: int, sparse: bool = True) -> cd.Task:
    return cd.make(name, n, graph="watts_strogatz", k=8, sparse=sparse)


def _large(name: str, n: int) -> Row:
    """Each is timed once, after compiling."""
    cd.set_memory_limit(2**34)
    task, key = _task(name, n), jax.random.key(0)
    draw = jax.jit(lambda key: task.problems(key, 1)).lower(key).compile()
    drawn: list[dict[str, jax.Array]] = []
    drawing = timing.seconds(lambda: drawn.append(draw(key)) or drawn)  # type: ignore[func-returns-value]
    solve = jax.jit(lambda problems: task.run(problems, hints=False)).lower(*drawn).compile()
    solving = timing.seconds(lambda: solve(*drawn))
    weights, *ends = (np.asarray(drawn[0][field][0]) for field in ("A", "senders", "receivers"))
    real = weights != 0
    matrix = sparse.csr_array((weights[real].astype(float), tuple(x[real] for x in ends)), (n, n))
    theirs = timing.seconds(lambda: csgraph.dijkstra(matrix, indices=0, return_predecessors=True))
    return {"draw s": drawing, "solve s": solving, "over SciPy's time": solving / theirs}


def _chunks(name: str, n: int) -> Row:
    loader = cd.Loader(_task(name, n), 1, chunk_length=_CHUNK_LENGTH)
    timing.seconds(lambda: next(loader)[1])
    return {"ms": 1e3 * timing.median_seconds(lambda: next(loader)[1])}


def _beside_dense(name: str) -> Row:
    def seconds(task: cd.Task) -> float:
        call = functools.partial(task.sample, jax.random.key(0), _BATCH_SIZE, hints=False)
        timing.seconds(call)
        return timing.median_seconds(call)

    return {"ratio": seconds(_task(name, 1600, sparse=False)) / seconds(_task(name, 1600))}
