"""A graph as a matrix or as a list of edges, behind the same few operations."""

from clrs_data.samplers.adjacency._graphs import Edges, Matrix, as_graph, edges_of, map_edges
from clrs_data.samplers.adjacency._listing import indexed, is_listed, listed, listed_on_host

__all__ = [
    "Edges",
    "Matrix",
    "as_graph",
    "edges_of",
    "indexed",
    "is_listed",
    "listed",
    "listed_on_host",
    "map_edges",
]
