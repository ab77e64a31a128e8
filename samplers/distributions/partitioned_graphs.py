"""Graphs whose nodes come in groups: communities, or the two sides of a matching."""

import dataclasses
from types import ModuleType

from jax import Array

from clrs_data.samplers.distributions._options import halves, probabilities
from clrs_data.samplers.distributions._problems import Graph
from clrs_data.samplers.distributions.families._builder import OwnFamily
from clrs_data.samplers.distributions.families.independent import NoisyCommunities
from clrs_data.samplers.distributions.graphs import (
    Digraphs,
    RandomGraphs,
    WeightedGraphs,
    relabelled,
)
from clrs_data.samplers.ops import fill_past
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks


@dataclasses.dataclass(frozen=True)
class Communities(OwnFamily):
    """`k` random digraphs, with each edge flipped at rate `eps` unless it could join two."""

    k: int = 4
    p: tuple[float, ...] = (0.5,)
    eps: float = 0.01

    takes_padding = True
    _takes_lanes = True
    _choice_options = ("p",)
    family = NoisyCommunities
    form = Digraphs

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("p", probabilities(self.p))
        checks.real("eps", self.eps, 0, 1)
        if checks.integer("k", self.k, 1) > self.length:
            raise ValueError(
                f"length={self.length} is too small for k={self.k} communities. "
                "Raise the length or lower k."
            )

    def draw(self, random: Random) -> tuple[Array, Array, Array]:
        n = self.length
        size, spare = divmod(n, self.k)
        if not isinstance(self.real_nodes, int):  # A smaller graph may have a larger last one.
            spare = self.k - 1
        pairs_inside = (self.k - 1) * size**2 + (size + spare) ** 2
        inside = random.bernoulli(random.choice(self.p), (pairs_inside,))
        flips = random.bernoulli(self.eps, (n, n))
        labels = random.permutation(n, self.real_nodes)
        return inside, flips, labels

    def build(self, draws: tuple[Array, Array, Array], xp: ModuleType) -> Graph:
        inside, flips, labels = draws
        node = xp.arange(self.length)
        size, spare = divmod(self.real_nodes, self.k)
        community = xp.minimum(node // size, self.k - 1)  # The last takes the spare nodes.
        first = community * size
        own_size = size + spare * (community == self.k - 1)
        # Row-major order runs through the diagonal blocks in the order they were drawn.
        row_offsets = first * size + (node - first) * own_size - first
        in_blocks = xp.take(inside, row_offsets[:, None] + node[None, :], 1, mode="clip")
        of_tail = community[None, :, None]
        of_head = community[None, None, :]
        edges = (in_blocks & (of_tail == of_head)) ^ (flips & (of_tail <= of_head))
        return Graph(relabelled(edges, labels, xp))


@dataclasses.dataclass(frozen=True)
class FlowNetworks(Distribution):
    """A random bipartite graph between a source, node 0, and a sink, the last node."""

    length_2: int | None = None
    p: tuple[float, ...] = (0.3,)

    takes_padding = True
    _takes_lanes = True
    _choice_options = ("p",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("p", probabilities(self.p))
        if self.length_2 is not None:
            checks.integer("length_2", self.length_2, 0)

    @property
    def num_nodes(self) -> int:
        return self.length + (self.length_2 or 0) + 2

    def draw(self, random: Random) -> Array:
        return random.bernoulli(random.choice(self.p), halves(self.length, self.length_2))

    def build(self, draws: Array, xp: ModuleType) -> Graph:
        _, most_left, most_right = draws.shape
        sink = self.real_nodes - 1
        left, right = halves(sink - 1 - (self.length_2 or 0), self.length_2)
        across = fill_past(draws, left, False, axes=(1,))
        across = fill_past(across, right, False, axes=(2,))
        across = xp.pad(across, ((0, 0), (1, most_right + 1), (most_left + 1, 1)))
        across = xp.roll(across, left - most_left, axis=2)  # The right side follows the real left.
        node = xp.arange(self.num_nodes)
        tail = node[None, :, None]
        head = node[None, None, :]
        from_source = (tail == 0) & (head > 0) & (head <= left)
        to_sink = (head == sink) & (tail > left) & (tail < sink)
        return Graph(across | from_source | to_sink)


def is_unweighted(kind: type[Distribution]) -> bool:
    """Whether a distribution is known to draw graphs without weights."""
    draws_graphs = issubclass(kind, RandomGraphs | Communities | FlowNetworks)
    return draws_graphs and not issubclass(kind, WeightedGraphs)
