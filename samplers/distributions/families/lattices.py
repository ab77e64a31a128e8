"""Trees, grids and paths."""

import dataclasses
import math
from typing import Any

import jax.numpy as jnp

from clrs_data.samplers.distributions.families._pairs import Pairs
from clrs_data.samplers.distributions.families._parameters import Counts, counts, picked
from clrs_data.samplers.distributions.families._topology import Topology
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import KeyedRandom


class Tree(Topology):
    """Uniform over the labelled trees, by Aldous's construction (1990)."""

    takes_padding = True
    draws_matrix = True

    def pairs(self, random: KeyedRandom) -> Pairs:
        child = indices(self.length)[1:]
        parent = jnp.minimum(random.integers(self.real_nodes, child.shape), child - 1)
        return self._shuffle_labels(random, child, parent)


@dataclasses.dataclass(frozen=True)
class Grid(Topology):
    """A lattice, filled row by row. By default it is as square as can be."""

    columns: Counts | None = None

    takes_padding = True
    draws_matrix = True

    def __post_init__(self) -> None:
        if self.columns is not None:
            self._set("columns", counts("columns", self.columns, 1, self.length))

    def resolved_options(self) -> dict[str, Any]:
        return {"columns": self.columns or _square_side(self.length)}

    def pairs(self, random: KeyedRandom) -> Pairs:
        node = indices(self.length)
        columns = picked(random, self.columns) if self.columns else self._by_size(_square_side)
        left = jnp.where(node % columns > 0, node - 1, node)
        above = jnp.where(node >= columns, node - columns, node)
        return self._shuffle_labels(random, jnp.stack([node, node]), jnp.stack([left, above]))


class Path(Topology):
    """A path through all the nodes, in random order."""

    takes_padding = True
    draws_matrix = True

    def pairs(self, random: KeyedRandom) -> Pairs:
        node = indices(self.length)
        return self._shuffle_labels(random, node[:-1], node[1:])


def _square_side(n: int) -> int:
    """The side of the smallest square that holds `n` nodes."""
    return math.isqrt(n - 1) + 1
