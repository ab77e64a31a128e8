"""Erdős-Rényi graphs, in the form that each graph algorithm needs."""

import dataclasses
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from clrs_data.samplers.distributions._options import (
    interval,
    probabilities,
    scaled,
)
from clrs_data.samplers.distributions._problems import Graph, RootedGraph
from clrs_data.samplers.random import Distribution, Random

_WEIGHT_FLOOR = 1e-3  # Added under the root of an undirected weight, to keep it off zero.


class GraphDraws(NamedTuple):
    edges: Any  # [n, n]
    labels: Any  # [n] a permutation, or None
    weights: Any  # [n, n] uniform, or None
    source: Any  # [] or None
    extras: Any = None  # Whatever else the problem holds.


def relabelled(edges: Any, labels: Any, xp: ModuleType) -> Any:
    """A batch of graphs in which node `i` is the old node `labels[i]`."""
    rows = xp.take_along_axis(edges, labels[:, :, None], axis=1)
    return xp.take_along_axis(rows, labels[:, None, :], axis=2)


def undirected_weight(a: Any, b: Any, xp: ModuleType) -> Any:
    return xp.sqrt(a * b + _WEIGHT_FLOOR)


def require_real_roots(low: float, high: float) -> None:
    if low * high < -_WEIGHT_FLOOR:
        raise ValueError(
            f"low={low} and high={high} give NaN weights: an undirected weight is the root of "
            "a product of two draws. Use low >= 0."
        )


@dataclasses.dataclass(frozen=True)
class RandomGraphs(Distribution):
    """Subclasses say what form the algorithm needs."""

    p: tuple[float, ...] = (0.5,)

    takes_padding = True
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

    def build(self, draws: GraphDraws, xp: ModuleType) -> Any:
        edges = draws.edges
        if not self.directed:  # Both directions must come up, so the density is p squared.
            edges = edges & edges.mT
        if self.acyclic:
            edges = relabelled(xp.triu(edges, 1), draws.labels, xp)
        return self._problem(self._weighted(edges, draws.weights, xp), draws.source, draws.extras)

    def _draw_extras(self, random: Random) -> Any:
        return None

    def _problem(self, A: Any, source: Any, extras: Any) -> Any:
        return RootedGraph(A, source) if self.rooted else Graph(A)

    def _draw_weights(self, random: Random) -> Any:
        return None

    def _weighted(self, edges: Any, uniform: Any, xp: ModuleType) -> Any:
        return edges


@dataclasses.dataclass(frozen=True)
class WeightedGraphs(RandomGraphs):
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        low, high = interval(self.low, self.high)
        if not self.directed:
            require_real_roots(low, high)

    def _draw_weights(self, random: Random) -> Any:
        return random.uniform((self.length, self.length))

    def _weighted(self, edges: Any, uniform: Any, xp: ModuleType) -> Any:
        weights = scaled(uniform, self.low, self.high)
        if not self.directed:
            weights = undirected_weight(weights, weights.mT, xp)
        return edges * self._rounded(weights, xp)

    def _rounded(self, weights: Any, xp: ModuleType) -> Any:
        return weights


class Digraphs(RandomGraphs):
    directed = True


class Dags(Digraphs):
    acyclic = True


class RootedGraphs(RandomGraphs):
    rooted = True


@dataclasses.dataclass(frozen=True)
class SparseGraphs(RandomGraphs):
    p: tuple[float, ...] = (0.2,)


@dataclasses.dataclass(frozen=True)
class SparseWeightedGraphs(WeightedGraphs):
    p: tuple[float, ...] = (0.2,)


class RootedWeightedGraphs(WeightedGraphs):
    rooted = True


class RootedWeightedDags(RootedWeightedGraphs):
    directed = acyclic = True
