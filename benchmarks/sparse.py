"""Edge lists: how time grows with n, large graphs beside SciPy, and n=1600 beside matrices."""

import functools
import pathlib
from collections.abc import Iterator, Mapping, Sequence

import jax
import numpy as np
from scipy.sparse import csgraph, csr_array, eye_array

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

_DECADES = (2_000, 20_000, 200_000)
_SEARCHES = (
    *("dfs", "topological_sort", "dag_shortest_paths", "articulation_points", "bridges"),
    *("strongly_connected_components", "tarjan_scc", "dijkstra", "mst_prim", "mst_kruskal"),
)
_ON_DAGS = ("topological_sort", "dag_shortest_paths")
# Each case is an algorithm, a shape of graph and the rows of hints.
_GROWTH_CASES = (
    *((name, "random", rows) for name in _SEARCHES for rows in (0, 1)),
    ("dfs", "star", 0),
    ("dijkstra", "star", 0),
)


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


def measure_growth(names: Sequence[str], beside: pathlib.Path | None) -> Iterator[Row]:
    """A row for each search: how many times as long it takes on ten times the nodes.

    The other checkout may take n² in all, so it is timed only at 20,000 nodes and with one row.
    """
    with timing.process() as ours, timing.process(beside) as theirs:
        for name, shape, rows in _GROWTH_CASES:
            if name in cd.CLRS_30_ALGS and name not in names:
                continue
            small, medium, large = (
                ours.submit(_solve_seconds, name, shape, rows, n).result() for n in _DECADES
            )
            row: Row = {
                "algorithm": name,
                "graph": shape,
                "rows": rows,
                "s at 200,000": large,
                "growth to 20,000": medium / small,
                "growth to 200,000": large / medium,
            }
            if beside and rows:
                other = theirs.submit(_solve_seconds, name, shape, rows, _DECADES[1]).result()
                row["speed over beside at 20,000"] = other / medium
            yield row


def _solve_seconds(name: str, shape: str, rows: int, n: int) -> float:
    """The time to solve one graph inside `jit`, after compiling. A long run is timed once."""
    task = cd.make(name, n, graph="path", sparse=True)
    problems = _rooted_graph(shape, n, is_dag=name in _ON_DAGS)
    if "s" not in jax.eval_shape(lambda: task.problems(jax.random.key(0), 1)):
        del problems["s"]
    run = functools.partial(task.run, hints=rows > 0, max_steps=rows or None)
    solve = jax.jit(run).lower(problems).compile()
    first = timing.seconds(lambda: solve(problems))
    return first if first > 0.2 else timing.median_seconds(lambda: solve(problems))


def _rooted_graph(shape: str, n: int, is_dag: bool) -> dict[str, np.ndarray]:
    """One graph whose source reaches all: a star, or a random tree and n/2 more edges."""
    random = np.random.default_rng(0)
    heads = np.arange(1, n)
    tails = np.zeros_like(heads)
    if shape == "random":
        heads = np.concatenate([heads, random.integers(1, n, n // 2)])
        tails = random.integers(heads)
    labels = random.permutation(n)
    weights = random.uniform(0.1, 1, len(heads)).astype(np.float32)
    matrix = csr_array((weights, (labels[tails], labels[heads])), shape=(n, n))
    if not is_dag:
        matrix = matrix + matrix.T
    senders, receivers = (matrix + eye_array(n)).sorted_indices().nonzero()
    problem = {
        "A": matrix[senders, receivers],
        "senders": senders.astype(np.int32),
        "receivers": receivers.astype(np.int32),
        "s": labels[0].astype(np.int32),
    }
    return {field: np.asarray(values)[None] for field, values in problem.items()}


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
