"""Graphs. Each function gives its result, and then its probes."""

import numpy as np
from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run
from clrs_data.compat.probing import ProbesDict

__all__ = [
    "articulation_points",
    "bellman_ford",
    "bfs",
    "bipartite_matching",
    "bridges",
    "dag_shortest_paths",
    "dfs",
    "dijkstra",
    "floyd_warshall",
    "mst_kruskal",
    "mst_prim",
    "strongly_connected_components",
    "topological_sort",
]


def dfs(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """Depth-first search. The result is each node's parent."""
    run = Run("dfs", A=A)
    return run["pi"], run.probes


def topological_sort(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """A topological order of a DAG. The result is each node's successor in it."""
    run = Run("topological_sort", A=A)
    return run["topo"], run.probes


def articulation_points(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The nodes whose removal splits a component. The result is their mask."""
    run = Run("articulation_points", A=A)
    return run["is_cut"], run.probes


def bridges(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The edges whose removal splits a component. The result is their mask."""
    run = Run("bridges", A=A)
    return run["is_bridge"], run.probes


def strongly_connected_components(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """Kosaraju's algorithm. The result names, for each node, one node of its component."""
    run = Run("strongly_connected_components", A=A)
    return run["scc_id"], run.probes


def mst_kruskal(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """Kruskal's minimum spanning forest. The result is a mask of its edges."""
    run = Run("mst_kruskal", A=A)
    return run["in_mst"], run.probes


def floyd_warshall(A: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """Shortest paths between all pairs. The result is each path's last node but one."""
    run = Run("floyd_warshall", A=A)
    return run["Pi"], run.probes


def bfs(A: ArrayLike, s: int) -> tuple[np.ndarray, ProbesDict]:
    """Breadth-first search from `s`. The result is each node's parent."""
    run = Run("bfs", A=A, s=s)
    return run["pi"], run.probes


def mst_prim(A: ArrayLike, s: int) -> tuple[np.ndarray, ProbesDict]:
    """Prim's minimum spanning tree from `s`. The result is each node's parent."""
    run = Run("mst_prim", A=A, s=s)
    return run["pi"], run.probes


def bellman_ford(A: ArrayLike, s: int) -> tuple[np.ndarray, ProbesDict]:
    """Bellman and Ford's shortest paths from `s`. The result is each node's parent."""
    run = Run("bellman_ford", A=A, s=s)
    return run["pi"], run.probes


def dijkstra(A: ArrayLike, s: int) -> tuple[np.ndarray, ProbesDict]:
    """Dijkstra's shortest paths from `s`. The result is each node's parent."""
    run = Run("dijkstra", A=A, s=s)
    return run["pi"], run.probes


def dag_shortest_paths(A: ArrayLike, s: int) -> tuple[np.ndarray, ProbesDict]:
    """Shortest paths from `s` in a DAG. The result is each node's parent."""
    run = Run("dag_shortest_paths", A=A, s=s)
    return run["pi"], run.probes


def bipartite_matching(
    A: np.ndarray, n: int, m: int, s: int, t: int
) -> tuple[np.ndarray, ProbesDict]:
    """A maximum matching, as a flow from `s` through `n` and `m` nodes to `t`.

    The result is a mask of the edges that carry flow. `A` becomes the residual network, in place.
    """
    if (len(A), s, t) != (n + m + 2, 0, n + m + 1):
        raise ValueError("A needs n + m + 2 nodes, with the source first and the sink last.")
    run = Run("bipartite_matching", A=A)
    A[...] = run["A_h"][-1]
    return run["in_matching"], run.probes
