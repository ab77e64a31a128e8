"""An algorithm of your own in one file: each node's farthest node, and the graph's center.

A ball grows around every node, by one edge a step. Run this file to check the algorithm and see
a batch; import it to use "farthest_nodes" wherever a built-in name works.
"""

import dataclasses
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import clrs_data as cd
from clrs_data import Location, Stage, Type
from clrs_data.testing import check_algorithm


class Graph(NamedTuple):
    """The problem: an undirected graph."""

    A: Array  # [n, n] nonzero on the edges


class State(NamedTuple):
    """What one step hands to the next."""

    ball: Array  # [n, n] row i marks the nodes that node i has reached
    radius: Array  # [n] how often the ball has grown
    farthest: Array  # [n] the lowest-numbered node of the ball's newest layer


@dataclasses.dataclass(frozen=True)
class TreesWithShortcuts(cd.Distribution):
    """A random tree, in which every other pair of nodes is joined with probability `p`."""

    p: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.p <= 1:
            raise ValueError(f"p must be between 0 and 1, got {self.p}.")

    def draw(self, random: cd.Random) -> Graph:
        n = self.length
        xp = random.xp  # NumPy for a sampler, jax.numpy for a task.
        node = xp.arange(n)
        parent = random.integers(xp.maximum(node, 1), (n,))
        in_tree = parent[:, None] == node[None, :]
        is_shortcut = random.bernoulli(self.p, (n, n))
        earlier = xp.tril(in_tree | is_shortcut, -1)  # Each edge once, from its later node.
        labels = random.permutation(n)
        return Graph((earlier | earlier.T)[labels][:, labels])


def undirected(problem: Graph) -> None:
    """The precondition that each edge goes both ways."""
    if not np.array_equal(problem.A, problem.A.T):
        raise ValueError("A must be symmetric. Give each edge in both directions.")


@cd.register
class FarthestNodes(cd.Algorithm[Graph, State]):
    """A breadth-first search from every node at once. Only a node's own component counts."""

    name = "farthest_nodes"
    problem = Graph
    distribution = TreesWithShortcuts
    preconditions = (undirected,)
    spec: ClassVar[cd.Spec] = {
        "pos": (Stage.INPUT, Location.NODE, Type.SCALAR),  # Filled in for us.
        "A": (Stage.INPUT, Location.EDGE, Type.MASK),  # Read from the problem's field.
        "ball": (Stage.HINT, Location.EDGE, Type.MASK),
        "radius": (Stage.HINT, Location.NODE, Type.SCALAR),
        "distance": (Stage.OUTPUT, Location.NODE, Type.SCALAR),
        "farthest": (Stage.OUTPUT, Location.NODE, Type.POINTER),
        "center": (Stage.OUTPUT, Location.NODE, Type.MASK_ONE),
    }

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        return State(jnp.eye(n, dtype=bool), jnp.zeros(n, int), farthest=jnp.arange(n))

    def step(self, problem: Graph, state: State) -> State:
        layer = next_layer(problem, state)
        grows = layer.any(axis=1)
        farthest = jnp.where(grows, layer.argmax(axis=1), state.farthest)
        return State(state.ball | layer, state.radius + grows, farthest)

    def done(self, problem: Graph, state: State) -> Array:
        return ~next_layer(problem, state).any()

    def hints(self, problem: Graph, state: State) -> dict[str, Array]:
        return {"ball": state.ball, "radius": state.radius}

    def outputs(self, problem: Graph, state: State) -> dict[str, Array]:
        center = state.radius.argmin()  # A mask_one is given as its node's index.
        return {"distance": state.radius, "farthest": state.farthest, "center": center}

    def max_steps(self, n: int) -> int:
        return n  # The first row, and one for each edge of the longest possible path.


def next_layer(problem: Graph, state: State) -> Array:
    """Booleans `[n, n]`: row i marks the nodes that are one edge outside node i's ball."""
    return (state.ball @ (problem.A != 0)) & ~state.ball


if __name__ == "__main__":
    check_algorithm("farthest_nodes")
    batch = cd.make("farthest_nodes", length=8).sample(jax.random.key(0), batch_size=2)
    for probe in batch.outputs:
        print(probe.name, probe.data, sep="\n")
