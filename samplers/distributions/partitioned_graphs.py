"""Graphs whose nodes come in groups: communities, or the two sides of a matching."""

import dataclasses
from types import ModuleType
from typing import Any

import numpy as np

from clrs_data.samplers.distributions._options import halves, probabilities
from clrs_data.samplers.distributions._problems import Graph
from clrs_data.samplers.distributions.graphs import relabelled
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks


@dataclasses.dataclass(frozen=True)
class Communities(Distribution):
    """`k` random digraphs, with each edge flipped at rate `eps` unless it could join two."""

    k: int = 4
    p: tuple[float, ...] = (0.5,)
    eps: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("p", probabilities(self.p))
        checks.real("eps", self.eps, 0, 1)
        if checks.integer("k", self.k, 1) > self.length:
            raise ValueError(
                f"length={self.length} is too small for k={self.k} communities. "
                "Raise the length or lower k."
            )

    @property
    def _sizes(self) -> list[int]:
        size, spare = divmod(self.length, self.k)
        return [size] * (self.k - 1) + [size + spare]

    def draw(self, random: Random) -> Any:
        n = self.length
        inside = random.bernoulli(random.choice(self.p), (sum(size**2 for size in self._sizes),))
        return inside, random.bernoulli(self.eps, (n, n)), random.permutation(n)

    def build(self, draws: Any, xp: ModuleType) -> Graph:
        inside, flips, labels = draws
        community = xp.asarray(np.repeat(np.arange(self.k), self._sizes))
        tail, head = community[None, :, None], community[None, None, :]
        # Row-major order runs through the diagonal blocks in the order they were drawn.
        row_sizes = np.repeat(self._sizes, self._sizes)
        first_member = np.repeat(np.cumsum(self._sizes) - self._sizes, self._sizes)
        row_offsets = xp.asarray(np.cumsum(row_sizes) - row_sizes - first_member)
        drawn = xp.take(
            inside, row_offsets[:, None] + xp.arange(self.length)[None, :], 1, mode="clip"
        )
        edges = (drawn & (tail == head)) ^ (flips & (tail <= head))
        return Graph(relabelled(edges, labels, xp))


@dataclasses.dataclass(frozen=True)
class FlowNetworks(Distribution):
    """A random bipartite graph between a source, node 0, and a sink, the last node."""

    length_2: int | None = None
    p: tuple[float, ...] = (0.3,)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("p", probabilities(self.p))
        if self.length_2 is not None:
            checks.integer("length_2", self.length_2, 0)

    @property
    def num_nodes(self) -> int:
        return self.length + (self.length_2 or 0) + 2

    def draw(self, random: Random) -> Any:
        return random.bernoulli(random.choice(self.p), halves(self.length, self.length_2))

    def build(self, draws: Any, xp: ModuleType) -> Graph:
        _, left, right = draws.shape
        terminals = np.zeros((1, self.num_nodes, self.num_nodes), bool)
        terminals[:, 0, 1 : left + 1] = terminals[:, left + 1 : -1, -1] = True
        return Graph(xp.pad(draws, ((0, 0), (1, right + 1), (left + 1, 1))) | terminals)
