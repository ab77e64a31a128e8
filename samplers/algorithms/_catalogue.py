"""The list of built-in algorithms."""

from clrs_data.samplers.algorithms.divide_and_conquer.find_maximum_subarray import (
    FindMaximumSubarray,
)
from clrs_data.samplers.algorithms.divide_and_conquer.find_maximum_subarray_kadane import Kadane
from clrs_data.samplers.algorithms.dynamic_programming.knapsack import Knapsack
from clrs_data.samplers.algorithms.dynamic_programming.lcs_length import LcsLength
from clrs_data.samplers.algorithms.dynamic_programming.matrix_chain_order import MatrixChainOrder
from clrs_data.samplers.algorithms.dynamic_programming.optimal_bst import OptimalBst
from clrs_data.samplers.algorithms.geometry.graham_scan import GrahamScan
from clrs_data.samplers.algorithms.geometry.jarvis_march import JarvisMarch
from clrs_data.samplers.algorithms.geometry.segments_intersect import SegmentsIntersect
from clrs_data.samplers.algorithms.graphs.articulation_points import ArticulationPoints
from clrs_data.samplers.algorithms.graphs.bellman_ford import BellmanFord
from clrs_data.samplers.algorithms.graphs.bfs import Bfs
from clrs_data.samplers.algorithms.graphs.bipartite_matching import BipartiteMatching
from clrs_data.samplers.algorithms.graphs.bridges import Bridges
from clrs_data.samplers.algorithms.graphs.dag_shortest_paths import DagShortestPaths
from clrs_data.samplers.algorithms.graphs.dfs import Dfs
from clrs_data.samplers.algorithms.graphs.dijkstra import Dijkstra
from clrs_data.samplers.algorithms.graphs.eccentricity import Eccentricity
from clrs_data.samplers.algorithms.graphs.edmonds_karp import EdmondsKarp
from clrs_data.samplers.algorithms.graphs.fast_mis import FastMis
from clrs_data.samplers.algorithms.graphs.floyd_warshall import FloydWarshall
from clrs_data.samplers.algorithms.graphs.mst_kruskal import MstKruskal
from clrs_data.samplers.algorithms.graphs.mst_prim import MstPrim
from clrs_data.samplers.algorithms.graphs.parallel_scc import ParallelScc
from clrs_data.samplers.algorithms.graphs.strongly_connected_components import (
    StronglyConnectedComponents,
)
from clrs_data.samplers.algorithms.graphs.tarjan_scc import TarjanScc
from clrs_data.samplers.algorithms.graphs.topological_sort import TopologicalSort
from clrs_data.samplers.algorithms.graphs.vertex_cover import VertexCover
from clrs_data.samplers.algorithms.greedy.activity_selector import ActivitySelector
from clrs_data.samplers.algorithms.greedy.optimal_task_scheduling import OptimalTaskScheduling
from clrs_data.samplers.algorithms.greedy.task_scheduling import TaskScheduling
from clrs_data.samplers.algorithms.searching.binary_search import BinarySearch
from clrs_data.samplers.algorithms.searching.minimum import Minimum
from clrs_data.samplers.algorithms.searching.parallel_search import ParallelSearch
from clrs_data.samplers.algorithms.searching.quickselect import Quickselect
from clrs_data.samplers.algorithms.sorting.bubble_sort import BubbleSort
from clrs_data.samplers.algorithms.sorting.heapsort import Heapsort
from clrs_data.samplers.algorithms.sorting.insertion_sort import InsertionSort
from clrs_data.samplers.algorithms.sorting.odd_even_transp_sort import OddEvenTranspSort
from clrs_data.samplers.algorithms.sorting.quicksort import Quicksort
from clrs_data.samplers.algorithms.strings.kmp_matcher import KmpMatcher
from clrs_data.samplers.algorithms.strings.naive_string_matcher import NaiveStringMatcher
from clrs_data.samplers.engine import Algorithm

BUILT_IN: tuple[Algorithm, ...] = (
    BubbleSort(),
    Heapsort(),
    InsertionSort(),
    Quicksort(),
    OddEvenTranspSort(),
    BinarySearch(),
    Minimum(),
    Quickselect(),
    ParallelSearch(),
    FindMaximumSubarray(),
    Kadane(),
    LcsLength(),
    MatrixChainOrder(),
    OptimalBst(),
    Knapsack(),
    ActivitySelector(),
    TaskScheduling(),
    OptimalTaskScheduling(),
    ArticulationPoints(),
    BellmanFord(),
    Bfs(),
    BipartiteMatching(),
    Bridges(),
    DagShortestPaths(),
    Dfs(),
    Dijkstra(),
    FloydWarshall(),
    MstKruskal(),
    MstPrim(),
    StronglyConnectedComponents(),
    TopologicalSort(),
    Eccentricity(),
    EdmondsKarp(),
    FastMis(),
    ParallelScc(),
    TarjanScc(),
    VertexCover(),
    KmpMatcher(),
    NaiveStringMatcher(),
    GrahamScan(),
    JarvisMarch(),
    SegmentsIntersect(),
)
