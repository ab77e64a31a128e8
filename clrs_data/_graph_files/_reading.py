"""Reads a graph file into a sparse matrix, and says what was read."""

import io
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clrs_data._graph_files import _labels
from clrs_data._graph_files._columns import weight_column
from clrs_data._graph_files._formats import format_of
from clrs_data._graph_files._listing import Choices, Label, Listing, Needs
from clrs_data.samplers.adjacency import EdgeTable, share_of_numbers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TINY = 1e-30  # What an edge of weight 0 is given, since in a probe 0 stands for no edge.


class GraphFile(NamedTuple):
    """The graph in a file, on nodes that are numbered from 0."""

    labels: list[Label]  # Each node's, in ascending order.
    matrix: "csr_array"
    terminals: dict[str, int | None]  # The nodes "s" and "t", or None where no node has the label.
    doubled: dict[tuple[int, int], str]  # The ends of each edge that has a twin, and its line.
    notes: list[str]  # What was read, and then what was changed.


def read_graph(file: str, text: str, choices: Choices, needs: Needs) -> GraphFile:
    """Reads the text of `file`, and refuses it where two readings give different graphs."""
    text = io.StringIO(text, newline=None).read()  # This ends every line in \n.
    title, read, _ = format_of(file, text, choices)
    try:
        return _graph(title, read(text, choices), choices, needs)
    except ValueError as error:
        raise ValueError(f"{file}, read as {title}: {error}") from None


def _graph(title: str, listing: Listing, choices: Choices, needs: Needs) -> GraphFile:
    """Numbers the listing's nodes, chooses its weights, and merges its parallel edges."""
    terminals = dict(listing.terminals)
    for end, label in (("s", choices.source), ("t", choices.sink)):
        if label is not None:
            terminals[end] = _labels.composed(label)
    if (set(terminals.values()) - set(listing.nodes)) & set(listing.other_names):
        listing = listing.renamed()
    labels, numbers = _labels.number_nodes(listing)
    edges = listing.edges
    if not listing.nodes and not choices.exact_labels:
        _labels.refuse_doubtful_labels(edges, numbers)

    column = weight_column(listing, choices.weight, needs.capacities) if needs.weights else None
    weights = edges.weights(column)
    notes = [f"Read as {title}: {len(labels)} nodes, {_summary(listing, column, choices, needs)}."]
    zeros = np.count_nonzero(weights == 0)
    if zeros and not needs.capacities:
        notes.append(f"{zeros} edges of weight 0 weigh {_TINY}, since 0 stands for no edge.")
        weights[weights == 0] = _TINY

    matrix, repeats = edges.as_csr(numbers, weights, needs.capacities)
    # Mirroring a file that already lists every edge both ways would double each of them.
    if choices.undirected and (matrix != matrix.T).nnz:
        matrix, repeats = edges._replace(two_way=True).as_csr(numbers, weights, needs.capacities)
    if len(repeats):
        rule = "the capacities add up" if needs.capacities else "the lightest is kept"
        notes.append(
            f"{len(repeats)} edges repeat another, such as the {edges.edge(repeats[0])}. Of each "
            f"such group {rule if needs.weights else 'one is kept'}."
        )
    doubled = {
        (numbers[edges.tails[number]], numbers[edges.heads[number]]): edges.edge(number)
        for number in (*repeats, *listing.doubled)
    }
    nodes = {end: _labels.find_node(label, labels) for end, label in terminals.items()}
    return GraphFile(labels, matrix, nodes, doubled, notes)


def _summary(listing: Listing, column: str | None, choices: Choices, needs: Needs) -> str:
    """Words for the edges: their number, their direction, and the columns that were read."""
    edges = listing.edges
    if choices.undirected or np.all(edges.two_way):
        direction = "undirected"
    else:
        direction = "partly directed" if np.any(edges.two_way) else "directed"
    parts = [f"{len(edges.tails)} edges, {direction}"]
    if listing.ends:
        parts.append("from {!r} to {!r}".format(*listing.ends))
    if needs.weights:
        parts.append(_weights_in_words(edges, column, "capacity" if needs.capacities else "weight"))
    else:
        parts.append("weights are not used")
    return "; ".join(parts)


def _weights_in_words(edges: EdgeTable, column: str | None, noun: str) -> str:
    if column is None:
        unused = [name for name, cells in edges.columns.items() if name and share_of_numbers(cells)]
        passed_over = f", and {unused[:20]} passed over (see --weight)" if unused else ""
        return f"every {noun} is 1{passed_over}"
    name = f"column {column}" if column.isdecimal() else repr(column)
    lacking = edges.columns[column].count(None)
    exception = f", or 1 for the {lacking} without it" if lacking else ""
    return f"the {noun} is {name}{exception}"
