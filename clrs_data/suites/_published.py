"""The scores that papers on CLRS-30 compare with."""

COLUMN = "triplet_gmpnn"
HEADING = "Triplet-GMPNN (single-task)"
SOURCE = (
    "Triplet-GMPNN was trained on each algorithm alone: Ibarz et al., A Generalist Neural "
    "Algorithmic Learner (LoG 2022), as reprinted by Bohde et al. (ICLR 2024, table 3)."
)
TRIPLET_GMPNN = {  # On the "test" split.
    "activity_selector": 0.9518,
    "articulation_points": 0.8832,
    "bellman_ford": 0.9739,
    "bfs": 0.9973,
    "binary_search": 0.7758,
    "bridges": 0.9399,
    "bubble_sort": 0.6768,
    "dag_shortest_paths": 0.9819,
    "dfs": 0.4779,
    "dijkstra": 0.9605,
    "find_maximum_subarray_kadane": 0.7636,
    "floyd_warshall": 0.4852,
    "graham_scan": 0.9362,
    "heapsort": 0.3104,
    "insertion_sort": 0.7814,
    "jarvis_march": 0.9101,
    "kmp_matcher": 0.1951,
    "lcs_length": 0.8051,
    "matrix_chain_order": 0.9168,
    "minimum": 0.9778,
    "mst_kruskal": 0.8980,
    "mst_prim": 0.8639,
    "naive_string_matcher": 0.7867,
    "optimal_bst": 0.7377,
    "quickselect": 0.0047,
    "quicksort": 0.6464,
    "segments_intersect": 0.9764,
    "strongly_connected_components": 0.4343,
    "task_scheduling": 0.8725,
    "topological_sort": 0.8727,
}
