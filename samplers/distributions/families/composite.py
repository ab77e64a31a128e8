"""Families that users put together: a function of their own, or a mixture of several."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.distributions.families._matrices import undirected
from clrs_data.samplers.distributions.families._pairs import Pairs, repeats, require_room
from clrs_data.samplers.distributions.families._topology import Links, Topology
from clrs_data.samplers.ops import first_case
from clrs_data.samplers.random import KeyedRandom, pad_to, with_real_nodes


@dataclasses.dataclass(frozen=True)
class FromFunction(Topology):
    """The user's `graph(key, n)`: a matrix, or the two ends of each edge.

    The labels stay: the function has a key to shuffle with, but could not undo our shuffle.
    """

    graph: Callable[[Array, int], Any]

    def __post_init__(self) -> None:
        with jax.numpy_dtype_promotion("standard"):
            given = jax.eval_shape(lambda: self._call_graph(KeyedRandom(None)))
        self._set("_is_matrix", not isinstance(given, tuple))

    @property
    def draws_matrix(self) -> bool:
        return vars(self)["_is_matrix"]

    def draw(self, random: Any) -> Array:
        return undirected(self._call_graph(random))

    def pairs(self, random: KeyedRandom) -> Pairs:
        n = self.length
        if self.draws_matrix:
            require_room(n * n)
            tails, heads = (ends.astype(jnp.int32) for ends in jnp.triu_indices(n, 1))
            return Pairs(tails, jnp.where(self.draw(random)[tails, heads], heads, tails))
        tails, heads = self._call_graph(random)
        kept = (jnp.minimum(tails, heads) >= 0) & (jnp.maximum(tails, heads) < n)
        tails = jnp.where(kept, tails, 0)
        heads = jnp.where(kept, heads, 0)
        repeated, _ = repeats(tails, heads, n)
        return Pairs(jnp.where(repeated, 0, tails), jnp.where(repeated, 0, heads))

    def _call_graph(self, random: KeyedRandom) -> Any:
        """What the user's function gives, checked: a mask `[n, n]`, or two arrays of nodes."""
        n = self.length
        key = jax.random.wrap_key_data(random.words((2,)), impl="threefry2x32")
        given = self.graph(key, n)
        if isinstance(given, tuple) and len(given) == 2:
            tails, heads = map(jnp.asarray, given)
            are_integers = {tails.dtype.kind, heads.dtype.kind} <= {"i", "u"}
            if are_integers and tails.ndim == 1 and tails.shape == heads.shape:
                return tails.astype(jnp.int32), heads.astype(jnp.int32)
        shape = getattr(given, "shape", None)
        if shape != (n, n):
            found = type(given).__name__ if shape is None else shape
            raise ValueError(
                f"graph(key, {n}) must return an adjacency matrix of shape {(n, n)}, but gave "
                f"{found}. A pair of integer arrays [E], the ends of the edges, will also do."
            )
        return jnp.asarray(given != 0)


@dataclasses.dataclass(frozen=True)
class Blend(Topology):
    """Several families, of which each sample picks one by their shares.

    Every family is drawn for every sample, as any branch is under `vmap`.
    """

    parts: tuple[Topology, ...]
    shares: tuple[float, ...]

    @property
    def takes_padding(self) -> bool:  # type: ignore[override]
        return all(part.takes_padding for part in self.parts)

    def require_listable(self) -> None:
        for part in self.parts:
            part.require_listable()

    def links(self, random: Any, directed: bool, acyclic: bool) -> Links:
        parts = (with_real_nodes(part, self.real_nodes) for part in self.parts)
        candidates = [part.links(random, directed, acyclic) for part in parts]
        capacity = max(len(links.forward) for links in candidates)

        def widen(links: Links) -> Links:
            """The links in the shapes that all the families share."""
            pairs = links.pairs
            loops = links.loops
            if pairs.lengths is None:  # Zero leaves the weight to be drawn.
                pairs = pairs._replace(lengths=jnp.zeros(capacity, jnp.float32))
            wide = jax.tree.map(
                lambda x: pad_to(x, (capacity,)), links._replace(pairs=pairs, loops=None)
            )
            return wide._replace(loops=jnp.zeros(self.length, bool) if loops is None else loops)

        *others, last = map(widen, candidates)
        uniform = random.uniform().astype(jnp.float32)
        ends = np.cumsum(self.shares) / sum(self.shares)
        cases = (
            (uniform < np.float32(end), links) for end, links in zip(ends, others, strict=False)
        )
        return first_case(*cases, otherwise=last)
