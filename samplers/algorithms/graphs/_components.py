"""What the three algorithms for strongly connected components share."""

from typing import Any

import jax.numpy as jnp

from clrs_data.samplers.algorithms.graphs._graph import GraphAlgorithm
from clrs_data.samplers.distributions import Communities, Graph
from clrs_data.samplers.engine import Probes, State
from clrs_data.samplers.ops import Bool

COMPONENTS = {
    "scc_id": "for each node, one node of its component, the same throughout the component"
}


class ComponentSearch(GraphAlgorithm[State]):
    """Its state has a `component` for each node, which is one of that component's nodes."""

    distribution = Communities

    def outputs(self, problem: Graph, state: Any) -> Probes:
        return {"scc_id": state.component}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        theirs, ours = answer["scc_id"], truth["scc_id"]
        return jnp.all((ours[theirs] == ours) & (theirs[ours] == theirs))
