"""Hint-ReLIC's augmentation (Bevilacqua et al., 2023): more nodes, and the same hints."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.augment._keys import GROWTH, each_sample
from clrs_data.samplers.engine import Machine, Posed, drivers
from clrs_data.samplers.ops import indices, varying_like
from clrs_data.samplers.random import pad_to
from clrs_data.samplers.runtime import checks, memory, program
from clrs_data.samplers.sources import (
    Task,
    algorithm_of,
    checked_problems,
    parts_of,
    posed_of,
    sample_bytes,
    sizes_in,
)
from clrs_data.specs import RECEIVERS, SENDERS, Location, first_nodes


def contrasted_hints(task: Task) -> tuple[str, ...]:
    """The hints that `causal` keeps equal on the old nodes."""
    if not (names := getattr(algorithm_of(task), "contrasted_hints", ())):
        raise ValueError(f"Hint-ReLIC has no augmentation for {task.name}. Try relabel.")
    return tuple(names)


def causal(
    task: Task, problems: Mapping[str, Any], key: Array, extra: int = 1
) -> tuple[dict[str, Array], Array]:
    """The problems with `extra` more nodes, which come after the old ones, and `rows` `[B]`.

    The larger problems are for the task with each length raised by `extra`. `rows` counts the first
    rows in which the contrasted hints on the old nodes are unchanged. It is found by running both.
    """
    contrasted_hints(task)
    fields, extra = checked_problems(task, problems), checks.integer("extra", extra, 1)
    count, growth = len(next(iter(fields.values()))), (1 + extra / task.num_nodes) ** 2
    memory.require(
        int(count * sample_bytes(task, 0) * growth), f"Adding {extra} nodes", "Add fewer"
    )
    larger, rows = _causal(fields, key, task=task, extra=extra)
    return {name: larger[name] for name in fields}, rows


@program()
def _causal(
    fields: dict[str, Array], key: Array, *, task: Task, extra: int
) -> tuple[dict[str, Array], Array]:
    machine, posed = parts_of(task)[0], posed_of(task, fields)

    def grown(random: Any, fields: dict[str, Array], posed: Posed, n: Array) -> dict[str, Array]:
        grow = _with_subgraph if "A" in fields else _with_keys
        larger = fields | grow(task, random, fields, machine.sized(posed), posed.problem, n, extra)
        if "pos" in fields:
            last = fields["pos"][n - 1]
            later = last + (1 - last) * jnp.sort(random.uniform((extra,)))
            larger["pos"] = _appended(fields["pos"], n, later)
        return larger | {"length": fields["length"] + extra} if "length" in fields else larger

    larger = each_sample(key, GROWTH, grown, fields, posed, sizes_in(task, fields))
    wider = dataclasses.replace(machine, num_nodes=machine.num_nodes + extra)
    rows = jax.vmap(lambda old, new: _equal_rows(machine, old, wider, new))
    return larger, rows(posed, posed_of(task, larger, extra))


def _appended(values: Array, n: Array, new: Array) -> Array:
    room = pad_to(values, (len(values) + len(new),))
    return lax.dynamic_update_slice(room, new.astype(values.dtype), (n,))


def _with_keys(
    task: Task, random: Any, fields: Any, algorithm: Any, problem: Any, n: Array, extra: int
) -> dict[str, Array]:
    low, high = task.options.get("low", 0), task.options.get("high", 1)
    keys = algorithm.appendable(problem, low + (high - low) * random.uniform((extra,)))
    return {"key": _appended(problem.key, n, keys)}


def _with_subgraph(
    task: Task, random: Any, fields: Any, algorithm: Any, problem: Any, n: Array, extra: int
) -> dict[str, Array]:
    """Each pair of new nodes is joined by a coin's throw, at up to the heaviest old weight."""
    form = algorithm.distribution
    directed = task.options.get("directed", getattr(form, "directed", True))
    old = fields["A"] if task.num_edges else problem.A
    label = n + random.permutation(extra)
    tails, heads = (label[ends] for ends in np.triu_indices(extra, 1))
    heaviest = jnp.where(old.any(), abs(old).max(), 1)

    def weights(count: int, share: float) -> Array:
        return (
            random.bernoulli(share, (count,)) * (1 - random.uniform((count,))) * heaviest
        ).astype(old.dtype)

    forward = weights(len(tails), 0.5)
    backward = (
        weights(len(tails), 0 if getattr(form, "acyclic", False) else 0.5) if directed else forward
    )
    arcs = [(forward, tails, heads), (backward, heads, tails)]
    if (
        algorithm.grows_from_a_node
    ):  # Each node is first entered at one step, so that is uniform too.
        entered, joins = jnp.full(extra, random.integers(n)), weights(extra, 1)
        arcs += [(joins, entered, label), (joins * (not directed), label, entered)]
    new, senders, receivers = map(jnp.concatenate, zip(*arcs, strict=True))
    if not task.num_edges:
        return {"A": pad_to(old, (len(old) + extra,) * 2).at[senders, receivers].set(new)}
    added = {"A": new, SENDERS: senders, RECEIVERS: receivers}  # Then room for the self loops.
    return {name: jnp.pad(jnp.append(fields[name], x), (0, extra)) for name, x in added.items()}


def _equal_rows(machine: Machine, old: Posed, wider: Machine, new: Posed) -> Array:
    """Runs one pair of problems side by side, until they part or either ends."""
    names, capacity = machine.algorithm.contrasted_hints, machine.num_nodes  # type: ignore[attr-defined]
    real = indices(capacity) < (capacity if old.n is None else old.n)

    def agree(states: tuple[Any, Any]) -> Array:
        same = jnp.bool_(True)
        for a, b in zip(machine.hints(old, states[0]), wider.hints(new, states[1]), strict=True):
            if a.name in names:
                counted = real[:, None] & real[None, :] if a.location == Location.EDGE else real
                differs = (a.data != b.data[first_nodes(b, capacity)]).reshape(*counted.shape, -1)
                same &= ~jnp.any(differs.any(-1) & counted)
        return same

    def advance(carry: tuple[Array, Array, Any]) -> tuple[Array, Array, Any]:
        rows, _, states = carry
        (first, ended), (second, also) = (
            machine.advance(old, states[0]),
            wider.advance(new, states[1]),
        )
        same = agree(states)
        return (
            rows + same,
            same & ~ended & ~also & (rows < drivers.last_row(machine)),
            (first, second),
        )

    start = jnp.int32(0), jnp.bool_(True), (machine.init(old), wider.init(new))
    return lax.while_loop(
        lambda carry: carry[1], advance, varying_like(jax.tree.leaves(old)[0], start)
    )[0]
