"""A graph as a matrix or a list of edges, behind the same operations; and as users give it."""

from clrs_data.samplers.adjacency._graphs import (
    Edges,
    Matrix,
    adjacency_mask,
    as_graph,
    edges_of,
    map_edges,
)
from clrs_data.samplers.adjacency._listing import indexed, is_listed, listed, listed_on_host
from clrs_data.samplers.adjacency._names import is_index, is_quantity, is_timestamp, words_of
from clrs_data.samplers.adjacency._neighbours import Neighbours
from clrs_data.samplers.adjacency._ordering import by_nodes
from clrs_data.samplers.adjacency._queue import Queue
from clrs_data.samplers.adjacency._stack import Stack, empty_stack
from clrs_data.samplers.adjacency._table import NUMBER, EdgeTable, share_of_numbers
