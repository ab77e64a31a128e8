"""What makes up the CLRS-30 benchmark."""

import types

ALGO_IDX_INPUT_NAME = "algo_idx"

CLRS30 = types.MappingProxyType(
    {
        "train": {"num_samples": 1000, "length": 16, "seed": 1},
        "val": {"num_samples": 32, "length": 16, "seed": 2},
        "test": {"num_samples": 32, "length": 64, "seed": 3},
    }
)

# Scripts index into this list, so it keeps dm-clrs's order: alphabetical but for the first two.
CLRS_30_ALGS = [
    "articulation_points",
    "activity_selector",
    "bellman_ford",
    "bfs",
    "binary_search",
    "bridges",
    "bubble_sort",
    "dag_shortest_paths",
    "dfs",
    "dijkstra",
    "find_maximum_subarray_kadane",
    "floyd_warshall",
    "graham_scan",
    "heapsort",
    "insertion_sort",
    "jarvis_march",
    "kmp_matcher",
    "lcs_length",
    "matrix_chain_order",
    "minimum",
    "mst_kruskal",
    "mst_prim",
    "naive_string_matcher",
    "optimal_bst",
    "quickselect",
    "quicksort",
    "segments_intersect",
    "strongly_connected_components",
    "task_scheduling",
    "topological_sort",
]

# Algorithms with few outputs per sample are validated and tested on more samples.
_MULTIPLIERS = {
    "binary_search": 64,
    "find_maximum_subarray_kadane": 32,
    "kmp_matcher": 64,
    "minimum": 64,
    "naive_string_matcher": 64,
    "quickselect": 64,
    "segments_intersect": 64,
}
CLRS_30_ALGS_SETTINGS = {
    name: {"num_samples_multiplier": _MULTIPLIERS.get(name, 1)} for name in CLRS_30_ALGS
}
