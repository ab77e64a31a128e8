"""Reads a graph from a file: an edge list, GraphML, GML, Matrix Market or JSON."""

from clrs_data._graph_files._listing import Choices, Needs
from clrs_data._graph_files._reading import FORMATS, is_graph, read_graph
