"""The loop that runs a machine on a batch of problems."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine._machine import Machine, Posed
from clrs_data.samplers.engine._roles import Probes
from clrs_data.samplers.ops import Int, indices, select, varying_like
from clrs_data.specs import Features, Feedback, Trajectory

_BLOCK = 8


class Run(NamedTuple):
    row: Array  # [] the row that `states` show
    states: Any  # [B, ...]
    running: Array  # [B]
    lengths: Array  # [B] the rows so far


def last_row(machine: Machine) -> int:
    """Where a run is stopped: one past the bound, so that a wrong bound shows in its length."""
    return min(machine.max_steps, 2**31 - 2)


def record(machine: Machine, posed: Posed, rows: int | None) -> Feedback:
    """Runs every problem to its end, recording the first `rows` rows of hints.

    With `rows=None` there are no hints, and memory does not depend on the lengths.
    """
    # Rows past the end of a buffer land on its last, so one that may be too short has a spare.
    capacity = rows and rows + (rows < machine.max_steps)
    end, recorded = _advance(machine, posed, _start(machine, posed), None, capacity)
    return _feedback(machine, posed, end, jax.tree.map(lambda x: x[:rows], recorded), 0, rows)


def resume(
    machine: Machine, posed: Posed, run: Run, steps: Array, rows: int | None
) -> tuple[Feedback, Run]:
    """As `record`, for the next `steps` rows alone. Their hints hold if they are at most `rows`.

    A run of zeros is at the start. The outputs hold once nothing is running.
    """
    run = lax.cond(run.row == 0, lambda: _start(machine, posed), lambda: run)
    end, recorded = _advance(machine, posed, run, steps, rows)
    return _feedback(machine, posed, end, recorded, run.row, rows), end


def _start(machine: Machine, posed: Posed) -> Run:
    running = jnp.ones(len(jax.tree.leaves(posed)[0]), bool)
    states = jax.vmap(machine.init)(posed)
    return Run(jnp.int32(0), states, running, jnp.zeros_like(running, jnp.int32))


def _advance(
    machine: Machine, posed: Posed, start: Run, steps: Array | None, capacity: int | None
) -> tuple[Run, Probes]:
    """The run after these steps or all, and its compact hints `[capacity, B, ...]`."""
    first = 0 if steps is None else start.row

    def compact(states: Any) -> Probes:
        return jax.vmap(machine.compact)(posed, states) if capacity else {}

    def write(row: Array, buffer: Array, values: Array) -> Array:
        return lax.dynamic_update_index_in_dim(buffer, values, row, 0, allow_negative_indices=False)

    def step(carry: tuple[Run, Probes]) -> tuple[Run, Probes]:
        run, recorded = carry
        row = run.row if steps is None else run.row - first
        recorded = jax.tree.map(functools.partial(write, row), recorded, compact(run.states))
        states, done = jax.vmap(machine.advance)(posed, run.states)
        return Run(run.row + 1, states, ~done, run.lengths + run.running), recorded

    def unfinished(carry: tuple[Run, Probes]) -> Array:
        run, _ = carry
        going = run.running.any() & (run.row <= last_row(machine))
        return going if steps is None else going & (run.row - first < steps)

    def block(carry: tuple[Run, Probes]) -> tuple[Run, Probes]:
        """An accelerator waits for the host at each test. Steps past the end change nothing."""
        with jax.named_scope("block"):
            run, recorded = lax.fori_loop(0, _BLOCK, lambda _, carry: once(carry), carry)
        return run._replace(lengths=jnp.minimum(run.lengths, last_row(machine) + 1)), recorded

    once = jax.jit(step, inline=True)  # So that it is traced once for both.
    body = (
        functools.partial(lax.platform_dependent, cpu=once, default=block)
        if steps is None
        else step
    )
    row = jax.eval_shape(compact, start.states)
    blank = jax.tree.map(lambda leaf: jnp.zeros((capacity, *leaf.shape), leaf.dtype), row)
    with jax.named_scope("steps"):
        return lax.while_loop(unfinished, body, varying_like(posed, (start, blank)))


def _feedback(
    machine: Machine, posed: Posed, end: Run, recorded: Probes, first: Int, rows: int | None
) -> Feedback:
    """Expands and pads in one pass, which XLA spreads over the cores as it cannot a loop."""

    def one_row(posed: Posed, compact: Probes, live: Array) -> Trajectory:
        hints = machine.expanded(posed, compact)
        return select(live, hints, jax.tree.map(jnp.zeros_like, hints))

    hints: Trajectory = ()
    if rows:
        live = (first + indices(rows))[:, None] < end.lengths[None, :]
        hints = jax.vmap(jax.vmap(one_row), (None, 0, 0))(posed, recorded, live)
    features = Features(jax.vmap(machine.inputs)(posed), hints, end.lengths)
    return Feedback(features, jax.vmap(machine.outputs)(posed, end.states))
