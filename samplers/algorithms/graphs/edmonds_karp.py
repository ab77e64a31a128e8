"""Maximum flow by shortest augmenting paths (CLRS 26.2), with the minimum cut that it leaves.

One step is one level of the search for a path, or one push along the whole of it.
"""

import dataclasses
from types import ModuleType
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._forests import ancestors
from clrs_data.samplers.algorithms._selections import as_heavy
from clrs_data.samplers.algorithms.graphs._graph import FEWER_EDGES
from clrs_data.samplers.distributions import WeightedGraphs
from clrs_data.samplers.engine import TOLERANCE, Description, Paddable, Probes
from clrs_data.samplers.ops import Bool, indices, one_hot, select
from clrs_data.samplers.random import Random
from clrs_data.samplers.runtime import checks
from clrs_data.specs import notation as kinds

SOURCE_SIDE, SINK_SIDE = range(2)


class Network(NamedTuple):
    """A graph of capacities, with a source `s` and a sink `t`."""

    A: Array  # The capacities.
    s: Array
    t: Array


@dataclasses.dataclass(frozen=True)
class Networks(WeightedGraphs):
    """Random networks. Capacities are rounded up to eighths, so that flows add up exactly."""

    p: tuple[float, ...] = (0.3,)

    takes_padding = True
    directed = True
    rooted = True
    has_capacities = True  # So a user's graph is read for `capacity`, and parallel arcs add up.

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.integer("length, for a source and a sink,", self.length, 2)
        checks.real("low", self.low, 0, self.high)

    def _rounded(self, weights: Array, xp: ModuleType) -> Array:
        return xp.ceil(8 * weights) / 8

    def _draw_extras(self, random: Random) -> Array:
        return random.integers(self.real_nodes - 1)

    def _problem(self, A: Array, source: Array, extras: Array) -> Network:
        sink = extras + (extras >= source)  # Any node but the source.
        return Network(A, source, sink)


class State(NamedTuple):
    """The flow so far, and the search for the next path."""

    residual: Array  # On edges.
    flow: Array  # On edges.
    pushed: Bool
    reached: Array  # [n]; after a push, its path
    parent: Array  # [n]


def sink_is_not_source(problem: Network) -> None:
    if problem.s == problem.t:
        raise ValueError(f"s and t are both {problem.s}. Give a sink other than the source.")


class EdmondsKarp(Paddable[Network, State]):
    """Pushes all that fits along a shortest residual path, until the sink is out of reach."""

    name = "edmonds_karp"
    problem = Network
    distribution = Networks
    preconditions = (_preconditions.no_negative_weight, sink_is_not_source)
    takes_edge_list = True
    two_way = True
    unordered = True
    pointers_along_edges = ("pi_h",)
    training_options = FEWER_EDGES
    spec = kinds.spec(
        inputs=kinds.GRAPH | kinds.each(kinds.ONE_NODE, "s", "t"),
        outputs={"f": kinds.EDGE_SCALAR, "c": kinds.NODE_CLASS},
        hints={
            "f_h": kinds.EDGE_SCALAR,
            "mask": kinds.NODE_MASK,
            "pi_h": kinds.NODE_POINTER,
            "phase": kinds.GRAPH_MASK,
        },
    )
    description = Description(
        task="Find a maximum flow from the source to the sink, and a minimum cut.",
        step="The search for a path grows by a level, or flow is pushed along the path.",
        probes={
            "A": "the matrix of capacities, in which 0 is no edge",
            "t": "the sink",
            "f": "the flow from each node to each, with f[v][u] = -f[u][v]",
            "c": "0 on the source's side of the cut, and 1 on the sink's",
            "mask": "the nodes reached; after a push, its path",
            "pi_h": "each node's parent in the search",
            "phase": "1 after a push",
        },
    )

    def init(self, problem: Network) -> State:
        capacity = as_graph(problem.A).weights.astype(float)
        return _new_search(problem, capacity, jnp.zeros_like(capacity))

    def step(self, problem: Network, state: State) -> State:
        graph = as_graph(problem.A)
        on_path = ancestors(state.parent, problem.t)
        ahead = graph.at_receivers(on_path) & (graph.at_receivers(state.parent) == graph.senders)
        ahead &= graph.senders != graph.receivers
        amount = jnp.min(jnp.where(ahead, state.residual, jnp.inf))
        change = jnp.where(ahead, amount, 0) - jnp.where(graph.reversed(ahead), amount, 0)
        pushing = State(state.residual - change, state.flow + change, True, on_path, state.parent)

        search = select(state.pushed, _new_search(problem, state.residual, state.flow), state)
        new, via = _frontier(problem, search)
        parent = jnp.where(new, via, search.parent)
        searching = search._replace(reached=search.reached | new, parent=parent)
        return select(search.reached[problem.t], pushing, searching)

    def done(self, problem: Network, state: State) -> Bool:
        new, _ = _frontier(problem, state)
        return ~(state.reached[problem.t] | new.any())

    def hints(self, problem: Network, state: State) -> Probes:
        return {
            "f_h": state.flow,
            "mask": state.reached,
            "pi_h": state.parent,
            "phase": state.pushed,
        }

    def outputs(self, problem: Network, state: State) -> Probes:
        return {"f": state.flow, "c": one_hot(jnp.where(state.reached, SOURCE_SIDE, SINK_SIDE), 2)}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """A flow that differs from the algorithm's by a circulation, and a cut that is as light."""
        graph = as_graph(inputs["A"])
        s = inputs["s"]
        t = inputs["t"]
        capacity = graph.weights
        flow = answer["f"]
        change = answer["f"] - truth["f"]
        # An edge's slack follows its own flow. An idle edge goes by the smallest capacity.
        smallest = jnp.where(capacity > 0, capacity, capacity.max()).min()
        size = jnp.minimum(jnp.maximum(abs(flow), abs(truth["f"])), graph.total(truth["f"])[t])
        slack = TOLERANCE * jnp.maximum(size, smallest)
        is_flow = (abs(flow + graph.reversed(flow)) <= slack) & (flow <= capacity + slack)
        balanced = abs(graph.total(change)) <= graph.total(jnp.where(change != 0, slack, 0))

        near = answer["c"] == SOURCE_SIDE
        our_near = truth["c"] == SOURCE_SIDE
        cut, our_cut = (graph.at_senders(x) & ~graph.at_receivers(x) for x in (near, our_near))
        is_least_cut = near[s] & ~near[t] & as_heavy(-capacity, cut, our_cut)
        return is_flow.all() & balanced.all() & is_least_cut

    def max_steps(self, n: int) -> int:
        # Paths never get shorter. Those of d edges lie in one layered graph, which has at most
        # d + 2k + k^2 / 4 edges for its k = n - 1 - d spare nodes. Each path saturates one, and the
        # last leaves d - 1. It takes d levels and a push. The last search fails within n rows.
        k = n - 2  # The sum of (1 + 2k + k^2 / 4)(n - k) over k up to this, in closed form.
        ones = k + 1
        linear = k * (k + 1) // 2
        squares = k * (k + 1) * (2 * k + 1) // 6
        paths = n * (4 * ones + 8 * linear + squares) - (4 * linear + 8 * squares + linear**2)
        return paths // 4 + n


def _new_search(problem: Network, residual: Array, flow: Array) -> State:
    """The start of a search of the residual network, with only the source reached."""
    node = indices(len(problem.A))
    return State(residual, flow, False, node == problem.s, node)


def _frontier(problem: Network, state: State) -> tuple[Array, Array]:
    """The nodes of the next level, and the lowest-numbered parent of each."""
    graph = as_graph(problem.A)
    via = graph.first_sender((state.residual > 0) & graph.at_senders(state.reached))
    return (via < len(via)) & ~state.reached, via
