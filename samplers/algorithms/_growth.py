"""The ways in which Hint-ReLIC adds nodes to a problem (Bevilacqua et al., 2023, appendix E)."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.adjacency import Edges
from clrs_data.samplers.engine import Growing, Grown, Probes
from clrs_data.samplers.ops import appended
from clrs_data.samplers.random import Random, pad_to
from clrs_data.specs import RECEIVERS, SENDERS


def more_keys(
    random: Random, old: Growing, adapt: Callable[[Growing, Array], Array] | None = None
) -> Grown:
    """The problem with random keys appended. `adapt` makes them fit to follow the old keys."""
    low = old.options.get("low", 0)
    high = old.options.get("high", 1)
    keys = low + (high - low) * random.uniform((old.extra,))
    if adapt is not None:
        keys = adapt(old, keys)
    return Grown({"key": appended(old.problem.key, old.algorithm.n, keys)})


class _Arcs(NamedTuple):
    weights: Array  # Zero where the arc is absent.
    senders: Array
    receivers: Array


def subgraph(random: Random, old: Growing) -> Grown:
    """The graph with a random graph of new nodes beside it."""
    _, arcs = _among_new_nodes(random, old)
    return Grown(_with_arcs(old, arcs))


def attached_subgraph(random: Random, old: Growing) -> Grown:
    """As `subgraph`, with an edge from one random old node to each new node.

    A depth-first search then runs as before until it enters that old node. It first enters each
    node at one step, so a uniform node gives a uniform step, as the paper asks.
    """
    new_nodes, arcs = _among_new_nodes(random, old)
    node = random.integers(old.algorithm.n)
    outward = _random_weights(random, old, old.extra, probability=1)
    inward = jnp.zeros_like(outward) if _is_directed(old) else outward
    old_ends = jnp.full(old.extra, node)
    arcs += [_Arcs(outward, old_ends, new_nodes), _Arcs(inward, new_nodes, old_ends)]
    return Grown(_with_arcs(old, arcs), is_last=jax.tree_util.Partial(_enters, node))


def _among_new_nodes(random: Random, old: Growing) -> tuple[Array, list[_Arcs]]:
    """The new nodes in random order, and arcs that join each pair of them with probability 1/2."""
    new_nodes = old.algorithm.n + random.permutation(old.extra)
    earlier, later = (new_nodes[ends] for ends in np.triu_indices(old.extra, 1))
    forward = _random_weights(random, old, len(earlier), probability=0.5)
    backward = forward
    if _is_directed(old):
        acyclic = getattr(old.algorithm.distribution, "acyclic", False)
        backward = _random_weights(random, old, len(earlier), probability=0 if acyclic else 0.5)
    return new_nodes, [_Arcs(forward, earlier, later), _Arcs(backward, later, earlier)]


def _random_weights(random: Random, old: Growing, count: int, probability: float) -> Array:
    """Weights up to the heaviest old one, each present with this probability and otherwise 0."""
    A = _old_weights(old)
    heaviest = jnp.where(A.any(), abs(A).max(), 1)
    present = random.bernoulli(probability, (count,))
    return (present * (1 - random.uniform((count,))) * heaviest).astype(A.dtype)


def _with_arcs(old: Growing, arcs: list[_Arcs]) -> dict[str, Array]:
    """The fields that hold the graph, once it has the new nodes and these arcs."""
    weights, senders, receivers = map(jnp.concatenate, zip(*arcs, strict=True))
    if not isinstance(old.problem.A, Edges):
        size = len(old.problem.A) + old.extra
        return {"A": pad_to(old.problem.A, (size, size)).at[senders, receivers].set(weights)}
    added = {"A": weights, SENDERS: senders, RECEIVERS: receivers}
    room_for_self_loops = (0, old.extra)
    return {
        name: jnp.pad(jnp.append(old.fields[name], values), room_for_self_loops)
        for name, values in added.items()
    }


def _old_weights(old: Growing) -> Array:
    return old.fields["A"] if isinstance(old.problem.A, Edges) else old.problem.A


def _is_directed(old: Growing) -> bool:
    return old.options.get("directed", getattr(old.algorithm.distribution, "directed", True))


def _enters(node: Array, hints: Probes) -> Array:
    """Whether a row of a depth-first search has `node` on top of its stack."""
    return hints["s_last"] == node
