"""The loops that run a machine on a batch of problems."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers._machine import Machine
from clrs_data.samplers._ops import select, varying_like
from clrs_data.specs import Features, Feedback, Trajectory


class _Run(NamedTuple):
    row: Array  # [] the row that `states` show
    states: Any  # [B, ...]
    running: Array  # [B]
    lengths: Array  # [B]
    hints: Trajectory  # [T, B, ...]


@functools.partial(jax.jit, static_argnames=("machine", "rows"))
def trace(machine: Machine, problems: Any, rows: int | None) -> Feedback:
    """Runs every problem to its end, recording the first `rows` rows of hints.

    With `rows=None` there are no hints, and memory does not depend on the lengths.
    """

    def record(run: _Run) -> Trajectory:
        if not rows:
            return run.hints
        shown = jax.vmap(_row(machine))(problems, run.states, run.running)
        return jax.tree.map(functools.partial(_write, run.row), run.hints, shown)

    def advance(run: _Run) -> _Run:
        states, done = jax.vmap(machine.advance)(problems, run.states)
        return _Run(run.row + 1, states, ~done, run.lengths + run.running, record(run))

    def unfinished(run: _Run) -> Array:
        # One row past the bound, so that a wrong bound shows in `lengths` and cannot hang.
        return run.running.any() & (run.row <= machine.max_steps)

    with jax.numpy_dtype_promotion("standard"):
        inputs = jax.vmap(machine.inputs)(problems)
        states = jax.vmap(machine.init)(problems)
        running = jnp.ones(batch_size(problems), bool)
        row = () if rows is None else jax.eval_shape(jax.vmap(machine.hints), problems, states)
        blank = jax.tree.map(lambda leaf: jnp.zeros((rows, *leaf.shape), leaf.dtype), row)
        start = _Run(jnp.int32(0), states, running, jnp.zeros_like(running, jnp.int32), blank)
        end = lax.while_loop(unfinished, advance, varying_like(jax.tree.leaves(problems)[0], start))
        outputs = jax.vmap(machine.outputs)(problems, end.states)
    return Feedback(Features(inputs, end.hints, end.lengths), outputs)


def solve(machine: Machine, problems: Any) -> Feedback:
    """Inputs, outputs and lengths, with nothing recorded."""
    return trace(machine, problems, None)


def batch_size(tree: Any) -> int:
    return jax.tree.leaves(tree)[0].shape[0]


def _row(machine: Machine) -> Callable[[Any, Any, Array], Trajectory]:
    def hints_or_zeros(problem: Any, state: Any, running: Array) -> Trajectory:
        hints = machine.hints(problem, state)
        return select(running, hints, jax.tree.map(jnp.zeros_like, hints))

    return hints_or_zeros


def _write(row: Array, buffer: Array, values: Array) -> Array:
    return buffer.at[row].set(values, mode="drop")
