"""A family's graphs, with the weights, directions and source that an algorithm needs."""

import abc
import dataclasses
from types import ModuleType

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, edges_of, listed
from clrs_data.samplers.distributions._hazards import Hazards
from clrs_data.samplers.distributions._options import Options, scaled
from clrs_data.samplers.distributions.families._pairs import require_room
from clrs_data.samplers.distributions.families._topology import Links, Topology
from clrs_data.samplers.distributions.graphs import (
    GraphDraws,
    RandomGraphs,
    WeightedGraphs,
    shape_hazards,
    undirected_weight,
    weight_hazards,
)
from clrs_data.samplers.ops import Int, argsort, fill_past, indices
from clrs_data.samplers.random import Distribution, Random, option_names, with_real_nodes

_LEAST_UNIFORM = 2.0**-25  # A draw of exactly 0 would lose its edge.
_WEIGHT_RANGE = ("low", "high")


class TaskGraphs(Distribution):
    """Graphs that only tasks draw, built from the arguments of `make`."""

    form: Distribution  # The distribution whose problems they resemble.

    @property
    def lists_edges(self) -> bool:
        """Whether its problems are sparse."""
        return False

    @property
    @abc.abstractmethod
    def options(self) -> Options:
        """The arguments of `make` that give this distribution."""

    @abc.abstractmethod
    def resolved_options(self) -> Options:
        """The values of the defaults that depend on the length."""


def options_of(distribution: Distribution, resolved: bool = False) -> Options:
    """A distribution's options. With `resolved`, defaults show what they come to at its length."""
    if not isinstance(distribution, TaskGraphs):
        return {name: getattr(distribution, name) for name in option_names(type(distribution))}
    if resolved:
        return distribution.options | distribution.resolved_options()
    return distribution.options


def form_option_names(form: type[Distribution], topology: type[Topology]) -> list[str]:
    """The options of an algorithm's own distribution that still hold under a family."""
    replaced = ["length", "p"]
    if topology.has_lengths:
        replaced.extend(_WEIGHT_RANGE)
    return [name for name in option_names(form) if name not in replaced]


@dataclasses.dataclass(frozen=True)
class FamilyGraphs(TaskGraphs):
    """The problems of `form`, with the topology's matrix in place of its own."""

    graph: object = dataclasses.field(compare=False)  # As `make` takes it.
    topology: Topology
    form: RandomGraphs

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.topology.takes_padding and self.form.takes_padding

    @property
    def options(self) -> Options:
        options: Options = {"length": self.length}
        if isinstance(self.graph, list):  # A blend's entries hold their families' options.
            options["graph"] = [dict(entry) for entry in self.graph]
        else:
            options["graph"] = self.graph
            options |= self.topology.options
        for name in form_option_names(type(self.form), type(self.topology)):
            options[name] = getattr(self.form, name)
        return options

    def resolved_options(self) -> Options:
        return self.topology.resolved_options()

    def draw(self, random: Random) -> tuple[object, ...]:
        n = self.real_nodes
        edges = with_real_nodes(self.topology, n).draw(random)
        edges = fill_past(edges, n, False, axes=(0, 1))
        draws = with_real_nodes(self.form, n).draw(random)
        if self.form.acyclic:
            assert draws.labels is not None
            # `build` orients edges by index and then relabels the nodes. This undoes the second.
            order = argsort(draws.labels)
            edges = edges[order][:, order]
        elif self.form.directed:
            edges = _oriented(edges, random, n)
        return draws._replace(edges=edges)

    def build(self, draws: GraphDraws, xp: ModuleType) -> tuple[object, ...]:
        return with_real_nodes(self.form, self.real_nodes).build(draws, xp)

    def _hazards(self) -> Hazards:
        return self.form._hazards()


@dataclasses.dataclass(frozen=True)
class ListedGraphs(FamilyGraphs):
    """The problems of `form`, drawn edge by edge. A dense task's matrix is made last."""

    directed: bool
    levels: tuple[float, ...] | None  # The option `weight_levels`.
    sparse: bool
    two_way: bool  # Whether the algorithm needs each edge's reverse in the list.

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.topology.takes_padding

    @property
    def lists_edges(self) -> bool:
        return self.sparse

    @property
    def options(self) -> Options:
        options = super().options
        if self.directed != self.form.directed:
            options["directed"] = self.directed
        if self.levels:
            options = {name: options[name] for name in options if name not in _WEIGHT_RANGE}
            options["weight_levels"] = self.levels
        if self.sparse:
            options["sparse"] = True
        return options

    def draw(self, random: Random) -> tuple[object, ...]:
        topology = with_real_nodes(self.topology, self.real_nodes)
        form = with_real_nodes(self.form, self.real_nodes)
        links = topology.links(random, self.directed, form.acyclic)
        arcs = self._arcs(random, links)
        graph = self._edge_list(arcs, links) if self.sparse else self._matrix(arcs)
        source = random.integers(self.real_nodes)
        return form._problem(graph, source, form._draw_extras(random))

    def build(self, draws: tuple[object, ...], xp: ModuleType) -> tuple[object, ...]:
        return draws

    def _hazards(self) -> Hazards:
        form = self.form
        hazards = shape_hazards(self.directed, form.acyclic)
        if isinstance(form, WeightedGraphs) and not (self.levels or self.topology.has_lengths):
            hazards |= weight_hazards(form.low, form.high, self.directed, form.acyclic)
        return hazards

    def _edge_list(self, arcs: Edges, links: Links) -> Edges:
        """The arcs in order, with room for every self loop and reverse."""
        n = self.length
        ways = 2 if self.two_way or links.backward is not None else 1
        capacity = min(n + ways * len(links.forward), n * n)
        require_room(capacity)
        edges, _ = listed(arcs, n, self.real_nodes, capacity, self.two_way)
        return edges

    def _matrix(self, arcs: Edges) -> Array:
        n = self.length
        tails = jnp.where(arcs.weights != 0, arcs.senders, n)  # Absent arcs fall off the matrix.
        blank = jnp.zeros((n, n), arcs.dtype)
        return blank.at[tails, arcs.receivers].set(arcs.weights, mode="drop")

    def _arcs(self, random: Random, links: Links) -> Edges:
        """The directed edges in no order, with weight 0 on those that are absent."""
        tails, heads, lengths = links.pairs
        weights = self._weights(random, len(tails), lengths)
        parts = [(links.forward * weights, tails, heads)]
        if links.backward is not None:
            if self.directed:
                weights = self._weights(random, len(tails), lengths)
            parts.append((links.backward * weights, heads, tails))
        if links.loops is not None:
            node = indices(self.length)
            weights = self._weights(random, self.length, None, of_loops=True)
            parts.append((links.loops * weights, node, node))
        all_weights, senders, receivers = map(jnp.concatenate, zip(*parts, strict=True))
        return Edges(all_weights, senders, receivers)

    def _weights(
        self, random: Random, count: int, lengths: Array | None, of_loops: bool = False
    ) -> Array:
        """Weights `[count]`. An edge with a positive length of its own keeps that."""
        form = self.form
        if not isinstance(form, WeightedGraphs):
            return jnp.ones(count, bool)
        if self.levels:
            level = random.integers(len(self.levels), (count,))
            return jnp.asarray(self.levels, float)[level]

        def draw() -> Array:
            uniform = jnp.maximum(random.uniform((count,)), _LEAST_UNIFORM)
            return scaled(uniform, form.low, form.high)

        weights = draw()
        if not self.directed:
            of_reverses = weights if of_loops else draw()  # A loop is its own reverse.
            weights = undirected_weight(weights, of_reverses, jnp)
        weights = form._rounded(weights, jnp)
        return weights if lengths is None else jnp.where(lengths > 0, lengths, weights)


@dataclasses.dataclass(frozen=True)
class ScaledGraphs(TaskGraphs):
    """The graphs of `form`, with every weight multiplied by `scale`."""

    form: Distribution
    scale: float

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.form.takes_padding

    @property
    def lists_edges(self) -> bool:
        return isinstance(self.form, TaskGraphs) and self.form.lists_edges

    @property
    def options(self) -> Options:
        return options_of(self.form) | {"weight_scale": self.scale}

    def resolved_options(self) -> Options:
        return self.form.resolved_options() if isinstance(self.form, TaskGraphs) else {}

    def draw(self, random: Random) -> object:
        return with_real_nodes(self.form, self.real_nodes).draw(random)

    def build(self, draws: object, xp: ModuleType) -> object:
        problems = with_real_nodes(self.form, self.real_nodes).build(draws, xp)
        edges = edges_of(problems)
        if edges is None:
            return problems._replace(A=problems.A * self.scale)
        return problems._replace(A=dataclasses.replace(edges, weights=edges.weights * self.scale))

    def _hazards(self) -> Hazards:
        return self.form._hazards()


def _oriented(edges: Array, random: Random, n: Int) -> Array:
    """A digraph on these edges: each follows a random order, and about n / 2 also run back."""
    rank = random.permutation(len(edges))
    share = (n - 1) / jnp.maximum(edges.sum(dtype=jnp.float32), 1)
    ascends = rank[:, None] < rank[None, :]
    return edges & (ascends | random.bernoulli(share, edges.shape))
