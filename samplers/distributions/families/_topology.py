"""The interface of a graph family."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions.families._matrices import matrix_of
from clrs_data.samplers.distributions.families._pairs import Pairs
from clrs_data.samplers.random import Distribution, KeyedRandom

Number = TypeVar("Number", int, float)


class Links(NamedTuple):
    """Pairs, with the directions in which each is an edge."""

    pairs: Pairs
    forward: Array  # [P] from tail to head
    backward: Any  # [P], or None in a DAG
    loops: Any = None  # [n] the self loops, if there can be any


@dataclasses.dataclass(frozen=True)
class Topology(Distribution):
    """The shape of a graph. Edges that touch the padding are arbitrary.

    Attributes:
      has_lengths: Whether its edges come with weights of their own.
    """

    has_lengths: ClassVar[bool] = False

    def __post_init__(self) -> None:
        """Checks nothing, since the algorithm's own distribution has checked the length."""

    def pairs(self, random: KeyedRandom) -> Pairs:
        """The edges of an undirected graph. A family has this method, or else its own `links`."""
        raise NotImplementedError

    def links(self, random: Any, directed: bool, acyclic: bool) -> Links:
        """The family's edges with their directions.

        In a digraph each edge follows a random order of the nodes, and about n / 2 edges also run
        back. A fixed share of two-way edges would make a denser family one strong component.
        """
        pairs = self.pairs(random)
        tails = pairs.tails
        heads = pairs.heads
        real = (tails != heads) & (jnp.maximum(tails, heads) < self.real_nodes)
        if not directed:
            return Links(pairs, real, real)
        rank = random.permutation(self.length)
        swapped = rank[tails] > rank[heads]
        pairs = pairs._replace(
            tails=jnp.where(swapped, heads, tails), heads=jnp.where(swapped, tails, heads)
        )
        if acyclic:
            return Links(pairs, real, None)
        share = (self.real_nodes - 1) / jnp.maximum(2 * real.sum(dtype=jnp.float32), 1)
        return Links(pairs, real, real & random.bernoulli(share, real.shape))

    @property
    def draws_matrix(self) -> bool:
        """Whether a dense task calls `draw`, and not `links`. The data of such tasks is pinned."""
        return False

    def draw(self, random: Any) -> Array:
        """A symmetric mask `[n, n]`."""
        pairs = self.pairs(random)
        return matrix_of(self.length, pairs.tails, pairs.heads)

    @property
    def options(self) -> dict[str, Any]:
        """The family's options as `make` takes them. A switch that is off is left out."""
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}
        return {name: value for name, value in values.items() if value is not False}

    def resolved_options(self) -> dict[str, Any]:
        """The values of the defaults that depend on the length."""
        return {}

    def require_listable(self) -> None:
        """Refuses options that `links` cannot serve."""

    def _shuffle_labels(self, random: KeyedRandom, tails: Array, heads: Array) -> Pairs:
        """The graph with these edges, under labels that say nothing of its structure."""
        label = random.permutation(self.length, self.real_nodes)
        return Pairs(label[tails].ravel(), label[heads].ravel())

    def _by_size(self, function: Callable[[int], Number]) -> Number | Array:
        """`function(real_nodes)`. If that number is traced, the value comes from a table."""
        if isinstance(self.real_nodes, int):
            return function(self.real_nodes)
        return jnp.array([function(n + 1) for n in range(self.length)])[self.real_nodes - 1]

    def _require_length(self, least: int, option: str, things: str) -> None:
        """Refuses a length below `least`, which the option needs for so many `things`."""
        if self.length < least:
            raise ValueError(
                f"length={self.length} is too small for {option}={getattr(self, option)} {things}. "
                f"Raise the length or lower {option}."
            )
