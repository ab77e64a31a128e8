"""The DIMACS formats for shortest paths (`p sp`), flows (`p max`) and colouring (`p edge`)."""

import io
import re

from clrs_data._graph_files._listing import Choices, Listing, numbered_nodes
from clrs_data.samplers.adjacency import EdgeTable

_NUMBER_ON_ARC = {"sp": "weight", "max": "capacity"}


def read(text: str, choices: Choices) -> Listing:
    """Refuses a line that is out of place, and a count of edges that does not agree."""
    kind = ""
    promised = 0
    nodes: list[str] = []
    terminals: dict[str, str] = {}
    edge_on_line = {}
    for number, line in enumerate(io.StringIO(text), 1):
        match re.sub(r"\s0+(?=[0-9])", " ", line.lower()).split():  # 01 is node 1.
            case [] | ["c" | "#" | "%", *_]:
                pass
            case ["p", "sp" | "max" | "edge" | "edges" | "col" as word, n, m] if (
                not kind and (n + m).isdecimal()
            ):
                kind = word
                nodes = numbered_nodes(int(n))
                promised = int(m)
            case ["n", node, "s" | "t" as end] if end not in terminals:
                terminals[end] = node
            case ["n", _, _] if kind not in _NUMBER_ON_ARC:
                pass  # A node's weight.
            case ["a", tail, head, value] if kind in _NUMBER_ON_ARC:
                edge_on_line[number] = (tail, head, {_NUMBER_ON_ARC[kind]: value})
            case ["e", tail, head, *rest] if kind and kind not in _NUMBER_ON_ARC and len(rest) < 2:
                edge_on_line[number] = (tail, head, {"weight": rest[0]} if rest else {})
            case _:
                raise ValueError(
                    f"On line {number} is {line.strip()[:80]!r}. DIMACS has one `p sp`, `p max` or "
                    "`p edge` with NODES and EDGES, then `a FROM TO WEIGHT`, or `e FROM TO` for "
                    "the last, with nodes from 1 to NODES. `n NODE s` and `n NODE t` come once."
                )
    two_way = kind not in _NUMBER_ON_ARC
    count = len(edge_on_line)
    counts_both_ways = two_way and promised == 2 * count
    if not kind or (promised != count and not counts_both_ways):
        raise ValueError(f"Its `p` line must count its {count} edges. Is it cut short?")
    edges = EdgeTable.of(edge_on_line.values(), two_way)
    return Listing(edges._replace(lines=list(edge_on_line)), nodes, terminals=terminals)
