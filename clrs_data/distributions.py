"""Ready distributions for your own algorithms, and the problems that they draw."""

from clrs_data.samplers import distributions as _built_in
from clrs_data.samplers.distributions import Graph, Keys, RootedGraph, Uniform

__all__ = [
    "Graph",
    "Keys",
    "RandomGraphs",
    "RandomKeys",
    "RandomWeightedGraphs",
    "RootedGraph",
    "Uniform",
]


class RandomKeys(_built_in.UniformKeys):
    """Draws `Keys`: `key` `[n]`, uniform between the options `low=0.0` and `high=1.0`."""


class RandomGraphs(_built_in.RandomGraphs):
    """Draws a `Graph` with boolean `A` `[n, n]`: the benchmark's, or any family that `make` has.

    The benchmark's graphs can have self loops and be disconnected. Each picks one probability from
    the option `p=(0.5,)`, and an undirected edge comes up with the square of it.

    Attributes:
      directed: Set it to true in a subclass for a digraph.
      acyclic: Set it as well as `directed` for a DAG.
      rooted: Set it for a `RootedGraph`, whose `s` `[]` is uniform over the nodes.
    """


class RandomWeightedGraphs(_built_in.WeightedGraphs):
    """As `RandomGraphs`, with float weights in `A` `[n, n]` and options `low=0.0` and `high=1.0`.

    A directed weight is uniform between them. An undirected one is `sqrt(a * b + 0.001)` of two
    such draws, as in the benchmark.
    """
