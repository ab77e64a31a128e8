"""Graphs of another family, with the weights, directions and source that an algorithm needs."""

import dataclasses
from collections.abc import Callable, Hashable
from types import ModuleType
from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions.graphs import Digraphs, GraphDraws, RandomGraphs
from clrs_data.samplers.distributions.partitioned_graphs import Communities
from clrs_data.samplers.distributions.topologies import FAMILIES, FromFunction, Topology
from clrs_data.samplers.ops import Int, argsort, fill_past
from clrs_data.samplers.random import Distribution, Random, with_real_nodes
from clrs_data.samplers.runtime import checks

DEFAULT = "erdos_renyi"


@dataclasses.dataclass(frozen=True)
class FamilyGraphs(Distribution):
    """The problems of `form`, with the topology's edges in place of its own. For tasks only."""

    graph: Any  # As given to `make`.
    topology: Topology
    form: RandomGraphs

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return self.topology.takes_padding and self.form.takes_padding

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `make` that give this distribution."""
        return {
            "length": self.length,
            "graph": self.graph,
            **{name: getattr(self.topology, name) for name in _option_names(self.topology)},
            **self.topology.resolved_options(),
            **{name: getattr(self.form, name) for name in _option_names(self.form, "p")},
        }

    def draw(self, random: Any) -> GraphDraws:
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


def builder(
    name: str, distribution: type[Distribution], graph: Any
) -> tuple[Callable[..., FamilyGraphs], list[str]]:
    """What stands in for an algorithm's distribution class, and the names of its options."""
    family = _family(graph)
    form = Digraphs if distribution is Communities else distribution
    if not issubclass(form, RandomGraphs):
        raise ValueError(
            f"{name} takes no graph family: its problems are {distribution.__name__}, not general "
            "graphs. Leave `graph` out."
        )
    of_family, of_form = _option_names(family), _option_names(form, "p")
    for option in set(of_family) & set(of_form):
        raise ValueError(f"{name} and {graph} both have an option {option!r}. Rename {name}'s.")

    def build(length: int, **options: Any) -> FamilyGraphs:
        dressing = form(length, **{key: options.pop(key) for key in of_form if key in options})
        n = dressing.length
        topology = FromFunction(n, graph) if callable(graph) else family(n, **options)
        return FamilyGraphs(n, graph, topology, dressing)

    return build, [*of_family, *of_form]


def _family(graph: Any) -> type[Topology]:
    if callable(graph) and isinstance(graph, Hashable):
        return FromFunction
    if not isinstance(graph, str):
        raise TypeError(
            "graph must be a family's name or a hashable function of a key and a size, got "
            f"{type(graph).__name__}. To run an algorithm on one given graph, use trace()."
        )
    if graph not in FAMILIES:
        raise ValueError(checks.unknown("graph family", graph, [DEFAULT, *FAMILIES]))
    return FAMILIES[graph]


def _option_names(owner: Any, *but: str) -> list[str]:
    fields = (field.name for field in dataclasses.fields(owner))
    return [name for name in fields if name not in ("length", "graph", *but)]


def _oriented(edges: Array, random: Random, n: Int) -> Array:
    """Each edge follows a random order, and about n / 2 of them also run back.

    A fixed share of two-way edges would merge any denser family into one strong component.
    """
    rank = random.permutation(len(edges))
    share = (n - 1) / jnp.maximum(edges.sum(dtype=jnp.float32), 1)
    return edges & ((rank[:, None] < rank[None, :]) | random.bernoulli(share, edges.shape))
