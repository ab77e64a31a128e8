"""A batch as the one joined graph that PyTorch Geometric and jraph take."""

from clrs_data._graph_libraries._edge_list import EdgeList, from_edge_list, to_edge_list
from clrs_data._graph_libraries._jraph import from_jraph, to_jraph
from clrs_data._graph_libraries._pairs import hints_change_pairs
