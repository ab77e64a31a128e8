"""The source's distance to the farthest node that it reaches, by flood and echo, as in SALSA-CLRS.

One step is one round of messages. The flood carries distances out, and the echo their largest back.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._graph import RootedGraphAlgorithm
from clrs_data.samplers.distributions import RootedGraph, RootedGraphs
from clrs_data.samplers.engine import Description, Probes, TextLayout
from clrs_data.samplers.ops import Bool, indices
from clrs_data.specs import notation as kinds


class State(NamedTuple):
    """What each node has heard and sent."""

    visited: Array  # [n]
    echoing: Array  # [n] it has heard or sent an echo
    leaf: Array  # [n] it has sent its echo
    flood: Array  # [n] its distance, once the flood has come
    echo: Array  # [n] the largest distance that it has heard of
    tree: Array  # On edges: the flood has gone out along it, and no echo has come back.
    finished: Bool


class Eccentricity(RootedGraphAlgorithm[State]):
    """A node echoes the largest distance in its subtree once all its children have."""

    name = "eccentricity"
    distribution = RootedGraphs
    preconditions = (_preconditions.symmetric,)
    two_way = True
    undirected_only = True
    text_layout = TextLayout(integers=("A",))
    spec = kinds.spec(
        inputs={
            "pos": kinds.NODE_SCALAR,
            "adj": kinds.EDGE_MASK,
            "A": kinds.EDGE_SCALAR,
            "s": kinds.ONE_NODE,
        },
        outputs={"eccentricity": kinds.GRAPH_SCALAR},
        hints={
            **kinds.each(kinds.NODE_MASK, "visited_h", "msgphase_h"),
            **kinds.each(kinds.NODE_SCALAR, "floodstate_h", "echostate_h"),
            "tree_h": kinds.EDGE_MASK,
            "leaf_h": kinds.NODE_MASK,
            "eccentricity_h": kinds.GRAPH_SCALAR,
        },
    )
    description = Description(
        task="Find how many edges away the farthest node is that the source reaches.",
        step="Every node sends its messages.",
        probes={
            "eccentricity": "that number",
            "visited_h": "the nodes that have passed the flood on",
            "msgphase_h": "the nodes that have heard or sent an echo",
            "floodstate_h": "each node's distance, once the flood has come",
            "echostate_h": "the largest distance that each has heard of",
            "tree_h": "the edges that the flood took and no echo has",
            "leaf_h": "the nodes that have sent their echo",
        },
    )

    def init(self, problem: RootedGraph) -> State:
        graph = as_graph(problem.A)
        none = jnp.zeros(len(graph), bool)
        zeros = jnp.zeros(len(graph), jnp.int32)
        return State(
            visited=none,
            echoing=none,
            leaf=none,
            flood=zeros,
            echo=zeros,
            tree=jnp.zeros(graph.weights.shape, bool),
            finished=False,
        )

    def step(self, problem: RootedGraph, state: State) -> State:
        graph = as_graph(problem.A)
        is_source = indices(len(problem.A)) == problem.s

        def largest(edges: Array, values: Array) -> Array:
            """The largest value that each node is sent along these edges, or 0."""
            least, _ = graph.best_offer(jnp.where(edges, -graph.at_senders(values), 0))
            return -jnp.minimum(least, 0)

        flooding = ~state.visited & (is_source | (state.flood > 0))
        visited = state.visited | flooding
        sent = (
            (graph.weights != 0) & graph.at_senders(flooding) & ~graph.at_receivers(state.visited)
        )
        flood = jnp.where(visited, state.flood, largest(sent, state.flood + 1))
        tree = state.tree | sent

        # Neighbours at one distance flood each other. Only a one-way edge leads to a child.
        back = graph.reversed(tree)
        ready = (flooding | state.echoing) & ~state.leaf & ~graph.any(back & ~tree)
        sending = ready & ~(is_source & state.echoing)
        echo = jnp.where(sending & flooding, flood, state.echo)
        heard = back & graph.at_senders(sending)
        return State(
            visited=visited,
            echoing=state.echoing | sending | graph.any(heard),
            leaf=state.leaf | sending,
            flood=flood,
            echo=jnp.maximum(echo, largest(heard, echo)),
            tree=tree & ~graph.at_receivers(sending),
            finished=ready[problem.s],
        )

    def done(self, problem: RootedGraph, state: State) -> Bool:
        return state.finished

    def hints(self, problem: RootedGraph, state: State) -> Probes:
        return {
            "visited_h": state.visited,
            "msgphase_h": state.echoing,
            "floodstate_h": state.flood,
            "echostate_h": state.echo,
            "tree_h": state.tree,
            "leaf_h": state.leaf,
            "eccentricity_h": state.echo[problem.s],
        }

    def outputs(self, problem: RootedGraph, state: State) -> Probes:
        return {"eccentricity": state.echo[problem.s]}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return jnp.round(answer["eccentricity"]) == truth["eccentricity"]

    def max_steps(self, n: int) -> int:
        # The first row, e + 1 rounds out and e back, for an eccentricity e of at most n - 1.
        return 2 * n
