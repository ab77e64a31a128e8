"""What the three algorithms for strongly connected components share."""

from typing import Protocol, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.graphs._graph import GraphAlgorithm
from clrs_data.samplers.distributions import Communities, Graph
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool

COMPONENTS = {
    "scc_id": "for each node, one node of its component, the same throughout the component"
}


class _HasComponents(Protocol):
    @property
    def component(self) -> Array: ...


ComponentState = TypeVar("ComponentState", bound=_HasComponents)


class ComponentSearch(GraphAlgorithm[ComponentState]):
    """A search that labels each node with one node of its strongly connected component."""

    distribution = Communities

    def outputs(self, problem: Graph, state: ComponentState) -> Probes:
        return {"scc_id": state.component}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        theirs = answer["scc_id"]
        ours = truth["scc_id"]
        return jnp.all((ours[theirs] == ours) & (theirs[ours] == theirs))
