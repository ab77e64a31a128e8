"""Reads a graph from a file. Each format has a module, and `_formats.py` lists them."""

from clrs_data._graph_files._formats import FORMATS, is_graph, read_graph_text
from clrs_data._graph_files._listing import Choices, Label, Needs
from clrs_data._graph_files._reading import read_graph
