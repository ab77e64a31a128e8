"""The loop that runs a machine on a batch of problems."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine._algorithm import Probes
from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.ops import indices, select, varying_like
from clrs_data.specs import Features, Feedback, Trajectory


class _Run(NamedTuple):
    row: Array  # [] the row that `states` show
    states: Any  # [B, ...]
    running: Array  # [B]
    lengths: Array  # [B]
    recorded: Probes  # [T, B, ...] compact hints; arbitrary past each length


@functools.partial(jax.jit, static_argnames=("machine", "rows"))
def trace(machine: Machine, problems: Any, rows: int | None) -> Feedback:
    """Runs every problem to its end, recording the first `rows` rows of hints.

    With `rows=None` there are no hints, and memory does not depend on the lengths.
    """

    def compact(states: Any) -> Probes:
        return jax.vmap(machine.compact)(problems, states) if rows else {}

    def write(row: Array, buffer: Array, values: Array) -> Array:
        return lax.dynamic_update_index_in_dim(buffer, values, row, 0, allow_negative_indices=False)

    def advance(run: _Run) -> _Run:
        recorded = jax.tree.map(
            functools.partial(write, run.row), run.recorded, compact(run.states)
        )
        states, done = jax.vmap(machine.advance)(problems, run.states)
        return _Run(run.row + 1, states, ~done, run.lengths + run.running, recorded)

    def unfinished(run: _Run) -> Array:
        # One row past the bound, so that a wrong bound shows in `lengths` and cannot hang.
        return run.running.any() & (run.row <= min(machine.max_steps, 2**31 - 2))

    with jax.numpy_dtype_promotion("standard"):
        states = jax.vmap(machine.init)(problems)
        running = jnp.ones(len(some_leaf := jax.tree.leaves(problems)[0]), bool)
        row = jax.eval_shape(compact, states)
        # Rows past the end of a buffer land on its last, so one that may be too short has a spare.
        capacity = rows and rows + (rows < machine.max_steps)
        blank = jax.tree.map(lambda leaf: lax.empty((capacity, *leaf.shape), leaf.dtype), row)
        start = _Run(jnp.int32(0), states, running, jnp.zeros_like(running, jnp.int32), blank)
        end = lax.while_loop(unfinished, advance, varying_like(some_leaf, start))
        hints = _padded_hints(machine, problems, end, rows) if rows else ()
        features = Features(jax.vmap(machine.inputs)(problems), hints, end.lengths)
        return Feedback(features, jax.vmap(machine.outputs)(problems, end.states))


def solve(machine: Machine, problems: Any) -> Feedback:
    """Inputs, outputs and lengths, with nothing recorded."""
    return trace(machine, problems, None)


def _padded_hints(machine: Machine, problems: Any, end: _Run, rows: int) -> Trajectory:
    """Expands and pads in one pass, which XLA spreads over the cores as it cannot a loop."""

    def one_row(problem: Any, compact: Probes, live: Array) -> Trajectory:
        hints = machine.expanded(problem, compact)
        return select(live, hints, jax.tree.map(jnp.zeros_like, hints))

    live = indices(rows)[:, None] < end.lengths[None, :]
    recorded = jax.tree.map(lambda buffer: buffer[:rows], end.recorded)
    return jax.vmap(jax.vmap(one_row), (None, 0, 0))(problems, recorded, live)
