"""The lines that NetworkX's `write_edgelist` writes, such as `1 2 {'weight': 5}`."""

import ast
import re

from clrs_data._graph_files._footer import refuse_footer
from clrs_data._graph_files._listing import Choices, Listing
from clrs_data._graph_files._rows import split_table
from clrs_data.samplers.adjacency import EdgeTable

_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)|\bnp\.(True|False)_")


def read(text: str, choices: Choices) -> Listing:
    """Reads the attributes as Python literals, and never runs them."""
    lines = _NUMPY_SCALAR.sub(r"\1\2", text).split("\n")
    rows = split_table(re.sub(r"\{.*", "", text)).rows
    edges = []
    for number, cells in rows:
        line = lines[number - 1]
        try:
            tail, head = cells
            attributes = ast.literal_eval(line[line.index("{") :]) if "{" in line else {}
            edges.append((tail, head, {**attributes}))
        except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            raise ValueError(
                f"On line {number}, {line[:80]!r} is not two nodes and plain attributes. Write: "
                "1 2 {'weight': 0.5}"
            ) from None
    table = EdgeTable.of(edges, False)._replace(lines=[row.line for row in rows])
    if rows and "{" not in lines[rows[-1].line - 1] and not choices.exact_labels:
        refuse_footer(table)
    return Listing(table)
