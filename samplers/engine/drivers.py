"""The loop that runs a machine on a batch of problems."""

import functools
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine import _log
from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.ops import Int, indices, select, varying_like
from clrs_data.specs import Features, Feedback, Trajectory

_BLOCK = 8
_Carry: TypeAlias = tuple[Any, Array, _log.Log]  # The states, the lengths and the hints.


class Run(NamedTuple):
    row: Array  # [] the row that `states` show
    states: Any  # [B, ...]
    lengths: Array  # [B] the rows known so far: a lane that has not ended counts `row` too


def last_row(machine: Machine) -> int:
    """Where a run is stopped: one past the bound, so that a wrong bound shows in its length."""
    return min(machine.max_steps, 2**31 - 2)


def record(machine: Machine, posed: SizedProblem, rows: int | None) -> Feedback:
    """Runs every problem to its end, recording the first `rows` rows of hints.

    With `rows=None` there are no hints, and memory does not depend on the lengths.
    """
    # Rows past the end of a buffer land on its last, so one that may be too short has a spare.
    capacity = rows and rows + (rows < machine.max_steps)
    end, recorded = _advance(machine, posed, _start(machine, posed), None, capacity)
    return _feedback(machine, posed, end, jax.tree.map(lambda x: x[:rows], recorded), 0, rows)


def resume(
    machine: Machine, posed: SizedProblem, run: Run, steps: Array, rows: int | None
) -> tuple[Feedback, Run]:
    """As `record`, for the next `steps` rows alone. Their hints hold if they are at most `rows`.

    A run of zeros is at the start. The outputs hold once no length passes its `row`.
    """
    run = lax.cond(run.row == 0, lambda: _start(machine, posed), lambda: run)
    end, recorded = _advance(machine, posed, run, steps, rows)
    return _feedback(machine, posed, end, recorded, run.row, rows), end


def _start(machine: Machine, posed: SizedProblem) -> Run:
    lengths = jnp.ones(len(jax.tree.leaves(posed)[0]), jnp.int32)
    return Run(jnp.int32(0), jax.vmap(machine.init)(posed), lengths)


def _advance(
    machine: Machine, posed: SizedProblem, start: Run, steps: Array | None, capacity: int | None
) -> tuple[Run, Probes]:
    """The run after these steps or all, and its compact hints `[capacity, B, ...]`."""
    first = 0 if steps is None else start.row

    def compact(states: Any) -> Probes:
        return jax.vmap(machine.compact)(posed, states) if capacity else {}

    @functools.partial(jax.jit, inline=True)  # So that it is traced once for both platforms.
    def step(row: Array, carry: _Carry) -> _Carry:
        states, lengths, log = carry
        log = _log.written(log, row - first, compact(states))
        states, done = jax.vmap(machine.advance)(posed, states)
        return states, lengths + ~done, log

    def unfinished(loop: tuple[Array, _Carry]) -> Array:
        row, (_, lengths, _) = loop
        going = (lengths > row).any() & (row <= last_row(machine))
        return going if steps is None else going & (row - first < steps)

    def once(loop: tuple[Array, _Carry]) -> tuple[Array, _Carry]:
        return loop[0] + 1, step(*loop)

    def block(loop: tuple[Array, _Carry]) -> tuple[Array, _Carry]:
        """An accelerator waits for the host at each test. Steps past the end change nothing."""
        row, carry = loop
        with jax.named_scope("block"):
            bounds = jnp.int32(0), jnp.int32(_BLOCK)
            return row + _BLOCK, lax.fori_loop(*bounds, lambda i, x: step(row + i, x), carry)

    either = functools.partial(lax.platform_dependent, cpu=once, default=block)
    like = jax.eval_shape(compact, start.states)
    loop = varying_like(posed, (start.row, (*start[1:], _log.blank(like, capacity))))
    with jax.named_scope("steps"):
        row, (states, lengths, log) = lax.while_loop(
            unfinished, either if steps is None else once, loop
        )
    return Run(row, states, jnp.minimum(lengths, last_row(machine) + 1)), _log.read(log, like)


def _feedback(
    machine: Machine, posed: SizedProblem, end: Run, recorded: Probes, first: Int, rows: int | None
) -> Feedback:
    """Expands and pads in one pass, which XLA spreads over the cores as it cannot a loop."""

    def one_row(posed: SizedProblem, compact: Probes, live: Array) -> Trajectory:
        hints = machine.expanded(posed, compact)
        return select(live, hints, jax.tree.map(jnp.zeros_like, hints))

    hints: Trajectory = ()
    if rows:
        live = (first + indices(rows))[:, None] < end.lengths[None, :]
        hints = jax.vmap(jax.vmap(one_row), (None, 0, 0))(posed, recorded, live)
    features = Features(jax.vmap(machine.inputs)(posed), hints, end.lengths)
    return Feedback(features, jax.vmap(machine.outputs)(posed, end.states))
