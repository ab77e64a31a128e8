"""Erdős-Rényi graphs, in the form that each graph algorithm needs."""

import dataclasses
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from jax import Array

from clrs_data.samplers.distributions._hazards import Hazard, Hazards
from clrs_data.samplers.distributions._options import interval, probabilities, scaled
from clrs_data.samplers.distributions._problems import Graph, RootedGraph
from clrs_data.samplers.random import Distribution, Random

_WEIGHT_FLOOR = 1e-3  # Added under the root of an undirected weight, to keep it off zero.
# The least draw, 2**-25, times this and the least `weight_scale` is still a normal float32.
_LEAST_WEIGHT_RANGE = 1e-18


class GraphDraws(NamedTuple):
    """The random numbers of one graph."""

    edges: Array  # [n, n]
    labels: Array | None  # [n] a permutation, in a DAG
    weights: Array | None  # [n, n] uniform, in a weighted graph
    source: Array | None  # [] in a rooted graph
    extras: Array | None = None  # Whatever else the problem holds.


def relabelled(edges: Array, labels: Array, xp: ModuleType) -> Array:
    """A batch of graphs in which node `i` is the old node `labels[i]`."""
    rows = xp.take_along_axis(edges, labels[:, :, None], axis=1)
    return xp.take_along_axis(rows, labels[:, None, :], axis=2)


def undirected_weight(a: Array, b: Array, xp: ModuleType) -> Array:
    """The benchmark's weight of an undirected edge, `sqrt(a * b + 0.001)` of two draws."""
    return xp.sqrt(a * b + _WEIGHT_FLOOR)


def shape_hazards(directed: bool, acyclic: bool) -> Hazards:
    """The hazards of graphs with these directions, whatever their weights."""
    hazards = {Hazard.ARBITRARY_EDGES: "These graphs can join any two nodes. Use the usual ones."}
    if directed or acyclic:
        hazards[Hazard.ONE_WAY_EDGES] = "It needs an undirected graph. Leave out `directed`."
    if not acyclic:
        hazards[Hazard.CYCLES] = "It needs a DAG. Set `directed` and `acyclic` in the distribution."
    return hazards


def weight_hazards(low: float, high: float, directed: bool, acyclic: bool) -> Hazards:
    """The hazards of weights that are drawn between `low` and `high`."""
    hazards = {}
    if not directed:  # A root is positive, whatever the signs of its two draws.
        if low * high < -_WEIGHT_FLOOR:
            hazards[Hazard.UNFIT_NUMBERS] = (
                f"low={low} and high={high} give NaN weights: an undirected weight is the root of "
                "a product of two draws. Use low >= 0."
            )
        return hazards
    if low < 0:
        explanation = f"low={low} gives directed edges negative weights. Use low >= 0."
        hazards[Hazard.NEGATIVE_VALUES] = explanation
        if not acyclic:
            hazards[Hazard.NEGATIVE_CYCLES] = explanation
    if 0 < max(abs(low), abs(high)) < _LEAST_WEIGHT_RANGE:
        hazards[Hazard.UNFIT_NUMBERS] = (
            f"low={low} and high={high} give weights that can round to 0, which is no edge. "
            f"Use a range that reaches {_LEAST_WEIGHT_RANGE:g}."
        )
    return hazards


@dataclasses.dataclass(frozen=True)
class RandomGraphs(Distribution):
    """Graphs in which each arc comes up with a probability that the sample picks from `p`.

    The class attributes `directed`, `acyclic` and `rooted` say what form the algorithm needs.
    """

    p: tuple[float, ...] = (0.5,)

    takes_padding = True
    _takes_lanes = True
    _choice_options = ("p",)
    directed: ClassVar[bool] = False
    acyclic: ClassVar[bool] = False
    rooted: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("p", probabilities(self.p))

    def draw(self, random: Random) -> GraphDraws:
        n = self.length
        return GraphDraws(
            edges=random.bernoulli(random.choice(self.p), (n, n)),
            labels=random.permutation(n, self.real_nodes) if self.acyclic else None,
            weights=self._draw_weights(random),
            source=random.integers(self.real_nodes) if self.rooted else None,
            extras=self._draw_extras(random),
        )

    def build(self, draws: GraphDraws, xp: ModuleType) -> tuple[object, ...]:
        edges = draws.edges
        if not self.directed:  # Both directions must come up, so the density is p squared.
            edges = edges & edges.mT
        if self.acyclic:
            assert draws.labels is not None
            edges = relabelled(xp.triu(edges, 1), draws.labels, xp)
        if draws.weights is not None:
            edges = self._weighted(edges, draws.weights, xp)
        return self._problem(edges, draws.source, draws.extras)

    def _hazards(self) -> Hazards:
        return shape_hazards(self.directed, self.acyclic)

    def _draw_extras(self, random: Random) -> Array | None:
        """The draws of a subclass whose problems hold more than a graph and a source."""
        return None

    # A subclass narrows these types to what its own draws give.
    def _problem(self, A: Any, source: Any, extras: Any) -> tuple[object, ...]:
        """The algorithm's problem, from a matrix or an edge list and the other draws."""
        return RootedGraph(A, source) if self.rooted else Graph(A)

    def _draw_weights(self, random: Random) -> Array | None:
        return None

    def _weighted(self, edges: Array, uniform: Array, xp: ModuleType) -> Array:
        """The matrix of weights, from the mask of edges and what `_draw_weights` gave."""
        return edges


@dataclasses.dataclass(frozen=True)
class WeightedGraphs(RandomGraphs):
    """Random graphs whose weights come from draws between `low` and `high`."""

    low: float = 0.0
    high: float = 1.0

    takes_padding = True
    _takes_lanes = True

    def __post_init__(self) -> None:
        super().__post_init__()
        interval(self.low, self.high)

    def _hazards(self) -> Hazards:
        of_weights = weight_hazards(self.low, self.high, self.directed, self.acyclic)
        return super()._hazards() | of_weights

    def _draw_weights(self, random: Random) -> Array:
        return random.uniform((self.length, self.length))

    def _weighted(self, edges: Array, uniform: Array, xp: ModuleType) -> Array:
        # A subclass with its own `build` declares no hazards, and may still come here.
        hazards = weight_hazards(self.low, self.high, self.directed, self.acyclic)
        if Hazard.UNFIT_NUMBERS in hazards:
            raise ValueError(hazards[Hazard.UNFIT_NUMBERS])
        weights = scaled(uniform, self.low, self.high)
        if not self.directed:
            weights = undirected_weight(weights, weights.mT, xp)
        return edges * self._rounded(weights, xp)

    def _rounded(self, weights: Array, xp: ModuleType) -> Array:
        """The weights as the problem holds them. A subclass may round them."""
        return weights


class Digraphs(RandomGraphs):
    """Unweighted directed graphs."""

    directed = True


class Dags(Digraphs):
    """Unweighted directed graphs with no cycle."""

    acyclic = True


class RootedGraphs(RandomGraphs):
    """Unweighted undirected graphs with a source."""

    rooted = True


@dataclasses.dataclass(frozen=True)
class SparseGraphs(RandomGraphs):
    """Unweighted undirected graphs with few edges."""

    p: tuple[float, ...] = (0.2,)


@dataclasses.dataclass(frozen=True)
class SparseWeightedGraphs(WeightedGraphs):
    """Weighted undirected graphs with few edges."""

    p: tuple[float, ...] = (0.2,)


class RootedWeightedGraphs(WeightedGraphs):
    """Weighted undirected graphs with a source."""

    rooted = True


class RootedWeightedDags(RootedWeightedGraphs):
    """Weighted directed graphs with a source and no cycle."""

    directed = True
    acyclic = True
