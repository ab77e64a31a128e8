"""A maximal independent set by random priorities (Métivier et al., 2011), as in SALSA-CLRS.

A round takes two rows: one before it, and one after.
"""

import dataclasses
import types
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import adjacency_mask, as_graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import RandomGraphs
from clrs_data.samplers.engine import Description, Paddable, Probes
from clrs_data.samplers.ops import Bool, Deferred, Int, indices, select
from clrs_data.samplers.random import Random
from clrs_data.samplers.runtime import checks
from clrs_data.specs import notation as kinds


class Lottery(NamedTuple):
    """A graph, with the random numbers that its nodes will draw."""

    A: Array
    randomness: Array  # [n, 2 * rounds] each round's draws, twice: a column for each row


@dataclasses.dataclass(frozen=True)
class GraphsWithDraws(RandomGraphs):
    """Random graphs, in which each node has a random number for each of `rounds` rounds."""

    rounds: int = 8

    takes_padding = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("rounds", checks.integer("rounds", self.rounds, 1, 2**16))

    def _draw_extras(self, random: Random) -> Array:
        return random.xp.repeat(random.uniform((self.length, self.rounds)), 2, axis=1)

    def _problem(self, A: Array, source: None, extras: Array) -> Lottery:
        return Lottery(A, extras)


class State(NamedTuple):
    """The set so far, and the nodes that could still join it."""

    row: Int
    alive: Array  # [n]
    chosen: Array  # [n]


def columns_come_twice(problem: Lottery) -> None:
    before = problem.randomness[:, ::2]
    after = problem.randomness[:, 1::2]
    if before.shape != after.shape or (before != after).any():
        raise ValueError("randomness has a column for each row. Give each round's column twice.")


class FastMis(Paddable[Lottery, State]):
    """A live node joins the set if its draw is below all its live neighbours'. They then die."""

    name = "fast_mis"
    problem = Lottery
    distribution = GraphsWithDraws
    preconditions = (_preconditions.symmetric, columns_come_twice)
    takes_edge_list = True
    undirected_only = True
    unordered = True
    vector_inputs = ("randomness",)
    padded_fields = types.MappingProxyType({"A": 2, "randomness": 1})
    spec = kinds.spec(
        inputs={**kinds.each(kinds.NODE_SCALAR, "pos", "randomness"), "adj": kinds.EDGE_MASK},
        outputs={"inmis": kinds.NODE_MASK},
        hints={
            "Ain_h": kinds.EDGE_MASK,
            "alive_h": kinds.NODE_MASK,
            "phase_h": kinds.GRAPH_MASK,
            "inmis_h": kinds.NODE_MASK,
        },
    )
    description = Description(
        task="Find nodes of which no two are joined, and to which no node can be added.",
        step="A round begins, or ends with each local winner in the set.",
        probes={
            "randomness": "each node's random number for each row; the lowest among neighbours "
            "wins",
            "inmis": "1 on those nodes, and 0 on the others",
            "Ain_h": "the edges between live nodes",
            "alive_h": "the nodes that are neither in the set nor next to it",
            "phase_h": "1 after a round",
        },
    )

    def init(self, problem: Lottery) -> State:
        n = len(problem.A)
        return State(0, alive=indices(n) < self.n, chosen=jnp.zeros(n, bool))

    def step(self, problem: Lottery, state: State) -> State:
        graph = as_graph(problem.A)
        edges = _live_edges(problem, state.alive)
        # Rounds past the last column use it again, which still gives a maximal set.
        draws = problem.randomness[:, jnp.minimum(state.row, problem.randomness.shape[1] - 1)]
        theirs = graph.at_senders(draws)
        own = graph.at_receivers(draws)
        beaten = (theirs < own) | (theirs == own) & (graph.senders > graph.receivers)
        joins = state.alive & ~graph.any(edges & beaten)
        alive = state.alive & ~joins & ~graph.any(edges & graph.at_senders(joins))
        waiting = state._replace(row=state.row + 1)
        after_round = State(state.row + 1, alive, state.chosen | joins)
        return select(state.row % 2 == 0, after_round, waiting)

    def done(self, problem: Lottery, state: State) -> Bool:
        return ~state.alive.any()

    def inputs(self, problem: Lottery) -> Probes:
        return {"randomness": problem.randomness, "adj": adjacency_mask(problem.A)}

    def fields(self, inputs: Probes, like: Lottery) -> Probes:
        return inputs | {"A": inputs["adj"]}

    def hints(self, problem: Lottery, state: State) -> Probes:
        return {
            "Ain_h": Deferred(_live_edges, state.alive),
            "alive_h": state.alive,
            "phase_h": state.row % 2,
            "inmis_h": state.chosen,
        }

    def outputs(self, problem: Lottery, state: State) -> Probes:
        return {"inmis": state.chosen}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        graph = as_graph(inputs["adj"])
        chosen = answer["inmis"]
        edges = (graph.weights != 0) & (graph.senders != graph.receivers)
        covered = graph.any(edges & graph.at_senders(chosen))
        return jnp.all((chosen != covered) | (indices(len(chosen)) >= self.n))

    def max_steps(self, n: int) -> int:
        # While an edge is left, a round removes the lowest draw that has one, and its neighbour.
        return 2 * max(n // 2 + n % 2, 1)


def _live_edges(problem: Lottery, alive: Array) -> Array:
    """The edges between two different live nodes."""
    graph = as_graph(problem.A)
    edges = (graph.weights != 0) & (graph.senders != graph.receivers)
    return edges & graph.at_senders(alive) & graph.at_receivers(alive)
