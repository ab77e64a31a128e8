"""Hint-ReLIC's augmentation (Bevilacqua et al., 2023): more nodes, and the same hints."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.augment._keys import GROWTH, each_sample, problems_program
from clrs_data.samplers.engine import (
    Growing,
    Grown,
    Machine,
    SizedProblem,
    drivers,
)
from clrs_data.samplers.ops import appended, indices, varying_like
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import (
    Task,
    algorithm_of,
    checked_problems,
    posed_of,
    sample_bytes,
    setup_of,
)
from clrs_data.specs import SENDERS, Location, first_nodes

_RULES = ("exact", "paper")
_BYTES_PER_EDGE = 12


def contrasted_hints(task: Task) -> tuple[str, ...]:
    """The task's hints that `causal` keeps equal on the old nodes.

    A `pred_h` that `pred_as_input` has made an input is not among them, so there may be none.
    """
    algorithm = algorithm_of(task)
    if not (names := algorithm.augmentation.contrasted_hints):
        raise ValueError(f"Hint-ReLIC has no augmentation for {algorithm.name}. Try relabel.")
    spec = task.spec if isinstance(task, Task) else algorithm.spec
    return tuple(name for name in names if name in spec)


def causal(
    task: Task, problems: Mapping[str, Any], key: Array, extra: int = 1, *, rule: str = "exact"
) -> tuple[dict[str, Array], Array]:
    """The problems with `extra` more nodes, which come after the old ones, and `rows` `[B]`.

    The larger problems are for the task with each length raised by `extra`. `rows` counts the first
    rows to contrast, and ends with the shorter of the two trajectories at the latest.

    By the `rule` "exact", those are the rows in which the contrasted hints on the old nodes are
    unchanged. By "paper" they are the whole run, equal or not, or for a depth-first search the rows
    until it enters the node that the new ones are joined to.
    """
    if not isinstance(task, Task):
        raise TypeError(f"task must be a Task from make(), got {type(task).__name__}.")
    contrasted_hints(task)
    if rule not in _RULES:
        raise ValueError(checks.unknown("rule", rule, _RULES))
    fields, extra = checked_problems(task, problems), checks.integer("extra", extra, 1, 2**31)
    count, growth = len(next(iter(fields.values()))), (1 + extra / task.num_nodes) ** 2
    listed = _BYTES_PER_EDGE * extra**2 * (SENDERS in fields)  # Any two new nodes may be joined.
    needed = count * (int(sample_bytes(task, 0) * growth) + listed)
    memory.require(needed, f"Adding {extra} nodes", "Add fewer")
    larger, rows = _causal(fields, key, task=task, extra=extra, exact=rule == "exact")
    return {name: larger[name] for name in fields}, rows


@problems_program
def _causal(
    fields: dict[str, Array], key: Array, *, task: Task, extra: int, exact: bool
) -> tuple[dict[str, Array], Array]:
    machine, posed = setup_of(task).machine, posed_of(task, fields)
    grow: Any = machine.algorithm.augmentation.grow

    def grown(random: Any, fields: dict[str, Array], posed: SizedProblem) -> Grown:
        algorithm = machine.sized(posed)
        changed, is_last = grow(
            random, Growing(algorithm, task.options, posed.problem, fields, extra)
        )
        if "pos" in fields:
            last = fields["pos"][algorithm.n - 1]
            later = last + (1 - last) * jnp.sort(random.uniform((extra,)))
            changed["pos"] = appended(fields["pos"], algorithm.n, later)
        if "length" in fields:
            changed["length"] = fields["length"] + extra
        return Grown(fields | changed, is_last)

    larger, is_last = each_sample(key, GROWTH, grown, fields, posed)
    wider = dataclasses.replace(machine, num_nodes=machine.num_nodes + extra)
    rows = jax.vmap(functools.partial(_rows, machine, wider, exact))
    return larger, rows(posed, posed_of(task, larger, extra), None if exact else is_last)


def _rows(
    machine: Machine,
    wider: Machine,
    exact: bool,
    old: SizedProblem,
    new: SizedProblem,
    is_last: Any,
) -> Array:
    """Runs one pair of problems side by side, until the rule stops it or either ends."""

    def agree(first: Any, second: Any) -> Array:
        names, capacity = machine.algorithm.augmentation.contrasted_hints, machine.num_nodes
        real, same = indices(capacity) < (capacity if old.n is None else old.n), jnp.bool_(True)
        for a, b in zip(machine.hints(old, first), wider.hints(new, second), strict=True):
            if a.name in names:
                counted = real[:, None] & real[None, :] if a.location == Location.EDGE else real
                differs = (a.data != b.data[first_nodes(b, capacity)]).reshape(*counted.shape, -1)
                same &= ~jnp.any(differs.any(-1) & counted)
        return same

    def advance(carry: tuple[Array, Array, Any, Any]) -> tuple[Array, Array, Any, Any]:
        rows, _, first, second = carry
        counts = agree(first, second) if exact else True
        stops = is_last(machine.compact(old, first)) if is_last else False
        (first, ended), (second, also) = machine.advance(old, first), wider.advance(new, second)
        goes_on = counts & ~(stops | ended | also) & (rows < drivers.last_row(machine))
        return rows + counts, goes_on, first, second

    start = jnp.int32(0), jnp.bool_(True), machine.init(old), wider.init(new)
    start = varying_like(jax.tree.leaves(old)[0], start)
    return lax.while_loop(lambda carry: carry[1], advance, start)[0]
