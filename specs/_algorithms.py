"""The probes of dm-clrs's 32 algorithms, by family."""

import types

from clrs_data.specs._vocabulary import Spec
from clrs_data.specs.notation import (
    EDGE_CLASS,
    EDGE_MASK,
    EDGE_POINTER,
    EDGE_SCALAR,
    GRAPH,
    GRAPH_CLASS,
    GRAPH_MASK,
    GRAPH_SCALAR,
    KEYS,
    NODE_CLASS,
    NODE_MASK,
    NODE_ORDER,
    NODE_POINTER,
    NODE_SCALAR,
    ONE_NODE,
    ORDER,
    STACK,
    STRINGS,
    VISITS,
    Kinds,
    each,
    spec,
)


def _sort(hints: Kinds) -> Spec:
    return spec(inputs=KEYS, outputs={"pred": NODE_ORDER}, hints=ORDER | hints)


_SORTING = {
    "insertion_sort": _sort(each(ONE_NODE, "i", "j")),
    "bubble_sort": _sort(each(ONE_NODE, "i", "j")),
    "heapsort": _sort(
        {
            "parent": NODE_POINTER,
            **each(ONE_NODE, "i", "j", "largest", "heap_size"),
            "phase": GRAPH_CLASS,
        }
    ),
    "quicksort": _sort(each(ONE_NODE, "p", "r", "i", "j")),
}

_SEARCHING = {
    "quickselect": spec(
        inputs=KEYS,
        outputs={"median": ONE_NODE},
        hints={
            **ORDER,
            **each(ONE_NODE, "p", "r", "i", "j"),
            **each(GRAPH_SCALAR, "i_rank", "target"),
            "pivot": ONE_NODE,
        },
    ),
    "minimum": spec(
        inputs=KEYS,
        outputs={"min": ONE_NODE},
        hints=ORDER | each(ONE_NODE, "min_h", "i"),
    ),
    "binary_search": spec(
        inputs=KEYS | {"target": GRAPH_SCALAR},
        outputs={"return": ONE_NODE},
        hints=ORDER | each(ONE_NODE, "low", "high", "mid"),
    ),
}


def _subarray(prefix: str) -> Kinds:
    return {f"{prefix}_low": ONE_NODE, f"{prefix}_high": ONE_NODE, f"{prefix}_sum": GRAPH_SCALAR}


_DIVIDE_AND_CONQUER = {
    "find_maximum_subarray": spec(
        inputs=KEYS,
        outputs=each(ONE_NODE, "start", "end"),
        hints={
            **ORDER,
            **each(ONE_NODE, "low", "high", "mid"),
            **_subarray("left"),
            **_subarray("right"),
            **_subarray("cross"),
            **_subarray("ret"),
            **each(ONE_NODE, "i", "j"),
            **each(GRAPH_SCALAR, "sum", "left_x_sum", "right_x_sum"),
            "phase": GRAPH_CLASS,
        },
    ),
    "find_maximum_subarray_kadane": spec(
        inputs=KEYS,
        outputs=each(ONE_NODE, "start", "end"),
        hints={**ORDER, **_subarray("best"), **each(ONE_NODE, "i", "j"), "sum": GRAPH_SCALAR},
    ),
}

_DYNAMIC_PROGRAMMING = {
    "matrix_chain_order": spec(
        inputs=each(NODE_SCALAR, "pos", "p"),
        outputs={"s": EDGE_POINTER},
        hints={**ORDER, "m": EDGE_SCALAR, "s_h": EDGE_POINTER, "msk": EDGE_MASK},
    ),
    "lcs_length": spec(
        inputs=STRINGS,
        outputs={"b": EDGE_CLASS},
        hints={**ORDER, "b_h": EDGE_CLASS, "c": EDGE_SCALAR},
    ),
    "optimal_bst": spec(
        inputs=each(NODE_SCALAR, "pos", "p", "q"),
        outputs={"root": EDGE_POINTER},
        hints={**ORDER, "root_h": EDGE_POINTER, **each(EDGE_SCALAR, "e", "w"), "msk": EDGE_MASK},
    ),
}

_GREEDY = {
    "activity_selector": spec(
        inputs=each(NODE_SCALAR, "pos", "s", "f"),
        outputs={"selected": NODE_MASK},
        hints={**ORDER, "selected_h": NODE_MASK, **each(ONE_NODE, "m", "k")},
    ),
    "task_scheduling": spec(
        inputs=each(NODE_SCALAR, "pos", "d", "w"),
        outputs={"selected": NODE_MASK},
        hints={**ORDER, "selected_h": NODE_MASK, "i": ONE_NODE, "t": GRAPH_SCALAR},
    ),
}

_ROOTED_GRAPH: Kinds = {"pos": NODE_SCALAR, "s": ONE_NODE, "A": EDGE_SCALAR, "adj": EDGE_MASK}
_TREE: Kinds = {"pi": NODE_POINTER}
_FINISHED: Kinds = {"topo_h": NODE_POINTER, "topo_head_h": ONE_NODE, "color": NODE_CLASS}
_QUEUE: Kinds = {**each(NODE_MASK, "mark", "in_queue"), "u": ONE_NODE}

_GRAPHS = {
    "dfs": spec(
        inputs=GRAPH,
        outputs=_TREE,
        hints={"pi_h": NODE_POINTER, **VISITS, **STACK, "time": GRAPH_SCALAR},
    ),
    "topological_sort": spec(
        inputs=GRAPH,
        outputs={"topo": NODE_POINTER, "topo_head": ONE_NODE},
        hints=_FINISHED | STACK,
    ),
    "strongly_connected_components": spec(
        inputs=GRAPH,
        outputs={"scc_id": NODE_POINTER},
        hints={
            "scc_id_h": NODE_POINTER,
            "A_t": EDGE_MASK,
            **VISITS,
            **STACK,
            "time": GRAPH_SCALAR,
            "phase": GRAPH_MASK,
        },
    ),
    "articulation_points": spec(
        inputs=GRAPH,
        outputs={"is_cut": NODE_MASK},
        hints={
            "is_cut_h": NODE_MASK,
            "pi_h": NODE_POINTER,
            **VISITS,
            **each(NODE_SCALAR, "low", "child_cnt"),
            **STACK,
            "time": GRAPH_SCALAR,
        },
    ),
    "bridges": spec(
        inputs=GRAPH,
        outputs={"is_bridge": EDGE_MASK},
        hints={
            "is_bridge_h": EDGE_MASK,
            "pi_h": NODE_POINTER,
            **VISITS,
            "low": NODE_SCALAR,
            **STACK,
            "time": GRAPH_SCALAR,
        },
    ),
    "bfs": spec(
        inputs=_ROOTED_GRAPH,
        outputs=_TREE,
        hints={"reach_h": NODE_MASK, "pi_h": NODE_POINTER},
    ),
    "mst_kruskal": spec(
        inputs=GRAPH,
        outputs={"in_mst": EDGE_MASK},
        hints={
            "in_mst_h": EDGE_MASK,
            "pi": NODE_POINTER,
            **each(ONE_NODE, "u", "v", "root_u", "root_v"),
            **each(NODE_MASK, "mask_u", "mask_v"),
            "phase": GRAPH_CLASS,
        },
    ),
    "mst_prim": spec(
        inputs=_ROOTED_GRAPH,
        outputs=_TREE,
        hints={"pi_h": NODE_POINTER, "key": NODE_SCALAR, **_QUEUE},
    ),
    "bellman_ford": spec(
        inputs=_ROOTED_GRAPH,
        outputs=_TREE,
        hints={"pi_h": NODE_POINTER, "d": NODE_SCALAR, "msk": NODE_MASK},
    ),
    "dag_shortest_paths": spec(
        inputs=_ROOTED_GRAPH,
        outputs=_TREE,
        hints={
            "pi_h": NODE_POINTER,
            "d": NODE_SCALAR,
            "mark": NODE_MASK,
            **_FINISHED,
            "s_prev": NODE_POINTER,
            **each(ONE_NODE, "u", "v", "s_last"),
            "phase": GRAPH_MASK,
        },
    ),
    "dijkstra": spec(
        inputs=_ROOTED_GRAPH,
        outputs=_TREE,
        hints={"pi_h": NODE_POINTER, "d": NODE_SCALAR, **_QUEUE},
    ),
    "floyd_warshall": spec(
        inputs=GRAPH,
        outputs={"Pi": EDGE_POINTER},
        hints={"Pi_h": EDGE_POINTER, "D": EDGE_SCALAR, "msk": EDGE_MASK, "k": ONE_NODE},
    ),
    "bipartite_matching": spec(
        inputs=GRAPH | each(ONE_NODE, "s", "t"),
        outputs={"in_matching": EDGE_MASK},
        hints={
            "in_matching_h": EDGE_MASK,
            "A_h": EDGE_SCALAR,
            "adj_h": EDGE_MASK,
            "d": NODE_SCALAR,
            "msk": NODE_MASK,
            "pi": NODE_POINTER,
            "u": ONE_NODE,
            "phase": GRAPH_MASK,
        },
    ),
}

_STRINGS = {
    "naive_string_matcher": spec(
        inputs=STRINGS,
        outputs={"match": ONE_NODE},
        hints=ORDER | each(ONE_NODE, "s", "i", "j"),
    ),
    "kmp_matcher": spec(
        inputs=STRINGS,
        outputs={"match": ONE_NODE},
        hints={
            **ORDER,
            "pi": NODE_POINTER,
            "is_reset": NODE_MASK,
            "k": ONE_NODE,
            "k_reset": GRAPH_MASK,
            "q": ONE_NODE,
            "q_reset": GRAPH_MASK,
            **each(ONE_NODE, "s", "i"),
            "phase": GRAPH_MASK,
        },
    ),
}

_POINTS = each(NODE_SCALAR, "pos", "x", "y")

_GEOMETRY = {
    "segments_intersect": spec(
        inputs=_POINTS,
        outputs={"intersect": GRAPH_MASK},
        hints={**each(ONE_NODE, "i", "j", "k"), "dir": NODE_SCALAR, "on_seg": NODE_MASK},
    ),
    "graham_scan": spec(
        inputs=_POINTS,
        outputs={"in_hull": NODE_MASK},
        hints={
            "best": ONE_NODE,
            "atans": NODE_SCALAR,
            "in_hull_h": NODE_MASK,
            "stack_prev": NODE_POINTER,
            **each(ONE_NODE, "last_stack", "i"),
            "phase": GRAPH_CLASS,
        },
    ),
    "jarvis_march": spec(
        inputs=_POINTS,
        outputs={"in_hull": NODE_MASK},
        hints={
            **ORDER,
            "in_hull_h": NODE_MASK,
            **each(ONE_NODE, "best", "last_point", "endpoint", "i"),
            "phase": GRAPH_CLASS,
        },
    ),
}

SPECS = types.MappingProxyType(
    _SORTING
    | _SEARCHING
    | _DIVIDE_AND_CONQUER
    | _DYNAMIC_PROGRAMMING
    | _GREEDY
    | _GRAPHS
    | _STRINGS
    | _GEOMETRY
)
