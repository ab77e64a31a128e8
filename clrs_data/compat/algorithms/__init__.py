"""dm-clrs's 32 algorithms on one problem each. They refuse what `clrs_data.trace` refuses."""

from clrs_data.compat.algorithms.divide_and_conquer import (
    find_maximum_subarray,
    find_maximum_subarray_kadane,
)
from clrs_data.compat.algorithms.dynamic_programming import (
    lcs_length,
    matrix_chain_order,
    optimal_bst,
)
from clrs_data.compat.algorithms.geometry import graham_scan, jarvis_march, segments_intersect
from clrs_data.compat.algorithms.graphs import (
    articulation_points,
    bellman_ford,
    bfs,
    bipartite_matching,
    bridges,
    dag_shortest_paths,
    dfs,
    dijkstra,
    floyd_warshall,
    mst_kruskal,
    mst_prim,
    strongly_connected_components,
    topological_sort,
)
from clrs_data.compat.algorithms.greedy import activity_selector, task_scheduling
from clrs_data.compat.algorithms.searching import binary_search, minimum, quickselect
from clrs_data.compat.algorithms.sorting import bubble_sort, heapsort, insertion_sort, quicksort
from clrs_data.compat.algorithms.strings import kmp_matcher, naive_string_matcher

__all__ = [
    "activity_selector",
    "articulation_points",
    "bellman_ford",
    "bfs",
    "binary_search",
    "bipartite_matching",
    "bridges",
    "bubble_sort",
    "dag_shortest_paths",
    "dfs",
    "dijkstra",
    "find_maximum_subarray",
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
