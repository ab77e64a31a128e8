"""Problems that take as many steps as the bound allows."""

import numpy as np

N = 7
ASCENDING = np.arange(N)
COMPLETE, EMPTY, PATH = np.ones((N, N)), np.zeros((N, N)), np.eye(N, k=1)
ON_A_CIRCLE = {"x": np.cos(ASCENDING * 0.8), "y": np.sin(ASCENDING * 0.8)}

ATTAINED = {
    "insertion_sort": {"key": ASCENDING},
    "bubble_sort": {"key": ASCENDING},
    "quicksort": {"key": ASCENDING},
    "minimum": {"key": ASCENDING},
    "binary_search": {"key": ASCENDING, "target": 0},
    "find_maximum_subarray": {"key": ASCENDING},
    "find_maximum_subarray_kadane": {"key": ASCENDING},
    "matrix_chain_order": {"p": [1, 2, 3, 4, 5, 6, 7]},
    "optimal_bst": {"p": ASCENDING[1:], "q": ASCENDING},
    "activity_selector": {"s": ASCENDING, "f": ASCENDING + 1},
    "task_scheduling": {"d": ASCENDING + 1, "w": ASCENDING},
    "dfs": {"A": COMPLETE},
    "topological_sort": {"A": EMPTY},
    "strongly_connected_components": {"A": EMPTY},
    "articulation_points": {"A": COMPLETE},
    "bridges": {"A": COMPLETE},
    "bfs": {"A": PATH, "s": 0},
    "bellman_ford": {"A": PATH, "s": 0},
    "dijkstra": {"A": PATH, "s": 0},
    "mst_prim": {"A": COMPLETE, "s": 0},
    "dag_shortest_paths": {"A": PATH, "s": 0},
    "floyd_warshall": {"A": COMPLETE},
    "naive_string_matcher": {"text": [0, 0, 0, 0, 1], "pattern": [0, 1]},
    "segments_intersect": {"x": [0, 1, 0, 1], "y": [0, 1, 1, 0]},
    "graham_scan": {"x": [0, 9, -9, 0.1, -1, 2, 1], "y": [0, 9, 9, 3, 5, 7, 4.5]},
    "jarvis_march": ON_A_CIRCLE,
    "fast_mis": {"A": PATH + PATH.T, "randomness": ASCENDING[:, None].repeat(2, 1)},
    "eccentricity": {"A": PATH + PATH.T, "s": 0},
    "odd_even_transp_sort": {"key": ASCENDING},
    "tarjan_scc": {"A": COMPLETE},
    "knapsack": {"weight": np.ones(N), "value": np.ones(N), "capacity": 3},
}
