"""A family's graphs, with the weights, directions and source that an algorithm needs."""

import abc
import dataclasses
from types import ModuleType
from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, edges_of, listed
from clrs_data.samplers.distributions._options import scaled
from clrs_data.samplers.distributions.families._pairs import require_room
from clrs_data.samplers.distributions.families._topology import Links, Topology
from clrs_data.samplers.distributions.graphs import (
    GraphDraws,
    RandomGraphs,
    WeightedGraphs,
    undirected_weight,
)
from clrs_data.samplers.ops import Int, argsort, fill_past, indices
from clrs_data.samplers.random import Distribution, Random, option_names, with_real_nodes

_LEAST_UNIFORM = 2.0**-25  # A draw of exactly 0 would lose its edge.


class TaskGraphs(Distribution):
    """Graphs that only tasks draw, built from the arguments of `make`."""

    form: Any  # The distribution whose problems they resemble.

    @property
    def lists_edges(self) -> bool:
        """Whether its problems are sparse."""
        return False

    @property
    @abc.abstractmethod
    def options(self) -> dict[str, Any]:
        """The arguments of `make` that give this distribution."""

    @abc.abstractmethod
    def resolved_options(self) -> dict[str, Any]:
        """The values of the defaults that depend on the length."""


def options_of(distribution: Distribution, resolved: bool = False) -> dict[str, Any]:
    if isinstance(distribution, TaskGraphs):
        return distribution.options | (distribution.resolved_options() if resolved else {})
    return {name: getattr(distribution, name) for name in option_names(type(distribution))}


def weight_options(form: type[Distribution], topology: type[Topology]) -> list[str]:
    """The options of an algorithm's own distribution that still hold under a family."""
    replaced = ("length", "p", *["low", "high"] * topology.has_lengths)
    return [name for name in option_names(form) if name not in replaced]


@dataclasses.dataclass(frozen=True)
class FamilyGraphs(TaskGraphs):
    """The problems of `form`, with the topology's matrix in place of its own."""

    graph: Any = dataclasses.field(compare=False)  # As `make` takes it.
    topology: Topology
    form: RandomGraphs

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.topology.takes_padding and self.form.takes_padding

    @property
    def options(self) -> dict[str, Any]:
        names = weight_options(type(self.form), type(self.topology))
        return {
            "length": self.length,
            "graph": [*map(dict, self.graph)] if isinstance(self.graph, list) else self.graph,
            **({} if isinstance(self.graph, list) else self.topology.options),
            **{name: getattr(self.form, name) for name in names},
        }

    def resolved_options(self) -> dict[str, Any]:
        return self.topology.resolved_options()

    def draw(self, random: Any) -> Any:
        n = self.real_nodes
        edges = fill_past(with_real_nodes(self.topology, n).draw(random), n, False, axes=(0, 1))
        draws = with_real_nodes(self.form, n).draw(random)
        if self.form.acyclic:  # `build` orients by index and then relabels: undo that in advance.
            order = argsort(draws.labels)
            edges = edges[order][:, order]
        elif self.form.directed:
            edges = _oriented(edges, random, n)
        return draws._replace(edges=edges)

    def build(self, draws: GraphDraws, xp: ModuleType) -> Any:
        return with_real_nodes(self.form, self.real_nodes).build(draws, xp)


@dataclasses.dataclass(frozen=True)
class ListedGraphs(FamilyGraphs):
    """The problems of `form`, drawn edge by edge. A dense task's matrix is made last."""

    directed: bool
    levels: tuple[float, ...] | None
    sparse: bool
    two_way: bool

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.topology.takes_padding

    @property
    def lists_edges(self) -> bool:
        return self.sparse

    @property
    def options(self) -> dict[str, Any]:
        options = super().options
        if self.directed != self.form.directed:
            options["directed"] = self.directed
        if self.levels:
            options = {name: options[name] for name in options if name not in ("low", "high")}
            options["weight_levels"] = self.levels
        return options | {"sparse": True} if self.sparse else options

    def draw(self, random: Any) -> Any:
        n, real = self.length, self.real_nodes
        links = with_real_nodes(self.topology, real).links(random, self.directed, self.form.acyclic)
        arcs = self._arcs(random, links)
        if self.sparse:
            ways = 2 if self.two_way or links.backward is not None else 1
            require_room(capacity := min(n + ways * len(links.forward), n * n))
            A: Any = listed(arcs, n, real, capacity, self.two_way)[0]
        else:
            tails = jnp.where(arcs.weights != 0, arcs.senders, n)
            A = (
                jnp.zeros((n, n), arcs.dtype)
                .at[tails, arcs.receivers]
                .set(arcs.weights, mode="drop")
            )
        form, source = with_real_nodes(self.form, real), random.integers(real)
        return form._problem(A, source, form._draw_extras(random))

    def build(self, draws: Any, xp: ModuleType) -> Any:
        return draws

    def _arcs(self, random: Any, links: Links) -> Edges:
        """The directed edges in no order, with weight 0 on those that are absent."""
        (tails, heads, lengths), forward, backward, loops = links
        weights = self._weights(random, len(tails), lengths)
        parts = [(forward * weights, tails, heads)]
        if backward is not None:
            back = self._weights(random, len(tails), lengths) if self.directed else weights
            parts.append((backward * back, heads, tails))
        if loops is not None:
            node = indices(self.length)
            parts.append((loops * self._weights(random, self.length, None, loop=True), node, node))
        return Edges(*map(jnp.concatenate, zip(*parts, strict=True)))

    def _weights(self, random: Any, count: int, lengths: Any, loop: bool = False) -> Array:
        form = self.form
        if not isinstance(form, WeightedGraphs):
            return jnp.ones(count, bool)
        if self.levels:
            return jnp.asarray(self.levels, float)[random.integers(len(self.levels), (count,))]

        def uniform() -> Array:
            return scaled(
                jnp.maximum(random.uniform((count,)), _LEAST_UNIFORM), form.low, form.high
            )

        drawn = uniform()
        if not self.directed:
            drawn = undirected_weight(drawn, drawn if loop else uniform(), jnp)
        drawn = form._rounded(drawn, jnp)
        return drawn if lengths is None else jnp.where(lengths > 0, lengths, drawn)


@dataclasses.dataclass(frozen=True)
class ScaledGraphs(TaskGraphs):
    """The same graphs, with every weight multiplied."""

    form: Distribution
    scale: float

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.form.takes_padding

    @property
    def lists_edges(self) -> bool:
        return isinstance(self.form, TaskGraphs) and self.form.lists_edges

    @property
    def options(self) -> dict[str, Any]:
        return options_of(self.form) | {"weight_scale": self.scale}

    def resolved_options(self) -> dict[str, Any]:
        return self.form.resolved_options() if isinstance(self.form, TaskGraphs) else {}

    def draw(self, random: Any) -> Any:
        return with_real_nodes(self.form, self.real_nodes).draw(random)

    def build(self, draws: Any, xp: ModuleType) -> Any:
        problems = with_real_nodes(self.form, self.real_nodes).build(draws, xp)
        if (edges := edges_of(problems)) is None:
            return problems._replace(A=problems.A * self.scale)
        return problems._replace(A=dataclasses.replace(edges, weights=edges.weights * self.scale))


def _oriented(edges: Array, random: Random, n: Int) -> Array:
    """As `Topology.links` directs a graph."""
    rank = random.permutation(len(edges))
    share = (n - 1) / jnp.maximum(edges.sum(dtype=jnp.float32), 1)
    return edges & ((rank[:, None] < rank[None, :]) | random.bernoulli(share, edges.shape))
