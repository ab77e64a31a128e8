"""Graph specs."""

from clrs_data.specs._families.notation import (
    EDGE_MASK,
    EDGE_POINTER,
    EDGE_SCALAR,
    GRAPH,
    GRAPH_CLASS,
    GRAPH_MASK,
    GRAPH_SCALAR,
    NODE_CLASS,
    NODE_MASK,
    NODE_POINTER,
    NODE_SCALAR,
    ONE_NODE,
    STACK,
    VISITS,
    Kinds,
    each,
    spec,
)

_ROOTED_GRAPH: Kinds = {"pos": NODE_SCALAR, "s": ONE_NODE, "A": EDGE_SCALAR, "adj": EDGE_MASK}
_TREE: Kinds = {"pi": NODE_POINTER}
_FINISHED: Kinds = {"topo_h": NODE_POINTER, "topo_head_h": ONE_NODE, "color": NODE_CLASS}
_QUEUE: Kinds = {**each(NODE_MASK, "mark", "in_queue"), "u": ONE_NODE}

SPECS = {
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
