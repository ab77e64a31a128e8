"""Graphs. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run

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


def dfs(A: Any) -> Out:
    """Each node's parent."""
    return Run("dfs", A=A).giving("pi")


def topological_sort(A: Any) -> Out:
    """Each node's successor."""
    return Run("topological_sort", A=A).giving("topo")


def articulation_points(A: Any) -> Out:
    """A mask of the cut nodes."""
    return Run("articulation_points", A=A).giving("is_cut")


def bridges(A: Any) -> Out:
    """A mask of the bridges."""
    return Run("bridges", A=A).giving("is_bridge")


def strongly_connected_components(A: Any) -> Out:
    """A node of each node's component."""
    return Run("strongly_connected_components", A=A).giving("scc_id")


def mst_kruskal(A: Any) -> Out:
    """A mask of the forest's edges."""
    return Run("mst_kruskal", A=A).giving("in_mst")


def floyd_warshall(A: Any) -> Out:
    """Each path's last node but one."""
    return Run("floyd_warshall", A=A).giving("Pi")


def bfs(A: Any, s: int) -> Out:
    """Each node's parent."""
    return Run("bfs", A=A, s=s).giving("pi")


def mst_prim(A: Any, s: int) -> Out:
    """Each node's parent."""
    return Run("mst_prim", A=A, s=s).giving("pi")


def bellman_ford(A: Any, s: int) -> Out:
    """Each node's parent."""
    return Run("bellman_ford", A=A, s=s).giving("pi")


def dijkstra(A: Any, s: int) -> Out:
    """Each node's parent."""
    return Run("dijkstra", A=A, s=s).giving("pi")


def dag_shortest_paths(A: Any, s: int) -> Out:
    """Each node's parent."""
    return Run("dag_shortest_paths", A=A, s=s).giving("pi")


def bipartite_matching(A: Any, n: int, m: int, s: int, t: int) -> Out:
    """A mask of the edges that carry flow. `A` becomes the residual network, in place."""
    if (len(A), s, t) != (n + m + 2, 0, n + m + 1):
        raise ValueError("A needs n + m + 2 nodes, with the source first and the sink last.")
    run = Run("bipartite_matching", A=A)
    A[...] = run["A_h"][-1]
    return run.giving("in_matching")
