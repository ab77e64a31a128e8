"""The ways in which Hint-ReLIC adds nodes to a problem (Bevilacqua et al., 2023, appendix E)."""

from collections.abc import Callable
from typing import Any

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
    random: Random, old: Growing, adapted: Callable[[Growing, Array], Array] = lambda _, keys: keys
) -> Grown:
    """Random keys at the end, `adapted` so that they can follow the problem's own."""
    low, high = old.options.get("low", 0), old.options.get("high", 1)
    keys = adapted(old, low + (high - low) * random.uniform((old.extra,)))
    return Grown({"key": appended(old.problem.key, old.algorithm.n, keys)})


def subgraph(random: Random, old: Growing, attached: bool = False) -> Grown:
    """Each pair of new nodes is joined by a coin's throw, at up to the heaviest old weight."""
    form, is_sparse = old.algorithm.distribution, isinstance(old.problem.A, Edges)
    directed = old.options.get("directed", getattr(form, "directed", True))
    A = old.fields["A"] if is_sparse else old.problem.A
    label = old.algorithm.n + random.permutation(old.extra)
    tails, heads = (label[ends] for ends in np.triu_indices(old.extra, 1))
    heaviest = jnp.where(A.any(), abs(A).max(), 1)

    def weights(count: int, share: float) -> Array:
        present = random.bernoulli(share, (count,))
        return (present * (1 - random.uniform((count,))) * heaviest).astype(A.dtype)

    forward, back_share = weights(len(tails), 0.5), 0 if getattr(form, "acyclic", False) else 0.5
    backward = weights(len(tails), back_share) if directed else forward
    arcs, is_last = [(forward, tails, heads), (backward, heads, tails)], None
    if attached:  # Each node is first entered at one step, so that step is uniform too.
        node, joins = random.integers(old.algorithm.n), weights(old.extra, 1)
        entered, is_last = jnp.full(old.extra, node), jax.tree_util.Partial(_enters, node)
        arcs += [(joins, entered, label), (joins * (not directed), label, entered)]
    new, senders, receivers = map(jnp.concatenate, zip(*arcs, strict=True))
    if not is_sparse:
        larger = pad_to(A, (len(A) + old.extra,) * 2).at[senders, receivers].set(new)
        return Grown({"A": larger}, is_last)
    added = {"A": new, SENDERS: senders, RECEIVERS: receivers}
    room = 0, old.extra  # For the self loops.
    return Grown(
        {name: jnp.pad(jnp.append(old.fields[name], x), room) for name, x in added.items()}, is_last
    )


def attached_subgraph(random: Random, old: Growing) -> Grown:
    """For a depth-first search: each new node is also joined to one old node."""
    return subgraph(random, old, attached=True)


def _enters(node: Any, hints: Probes) -> Array:
    return hints["s_last"] == node
