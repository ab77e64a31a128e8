"""The loops that run a machine on a batch of problems."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import map_edges
from clrs_data.samplers.engine import _hint_log
from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.ops import Int, indices, is_long, select, varying_like
from clrs_data.specs import Features, Feedback, Trajectory

_BLOCK = 8  # On an accelerator, the steps between two tests of whether the batch is done.
_FEW = 4  # Up to so many long lists of edges, a CPU is quicker on one at a time.


class Run(NamedTuple):
    """How far a batch has got."""

    row: Array  # [] the row that `states` show
    states: object  # [B, ...]
    lengths: Array  # [B] the rows known so far: a lane that has not ended counts `row` too


class _Carry(NamedTuple):
    states: object
    lengths: Array
    log: _hint_log.Log


def last_row(machine: Machine) -> int:
    """Where a run is stopped: one past the bound, so that a wrong bound shows in its length."""
    return min(machine.max_steps, 2**31 - 2)


def record(machine: Machine, instance: SizedProblem, rows: int | None) -> Feedback:
    """Runs every problem to its end, recording the first `rows` rows of hints.

    With `rows=None` there are no hints, and memory does not depend on the lengths.
    """
    end, recorded = _advance(machine, instance, _start(machine, instance), None, rows)
    return _feedback(machine, instance, end, recorded, 0, rows)


def resume(
    machine: Machine, instance: SizedProblem, run: Run, steps: Array, rows: int | None
) -> tuple[Feedback, Run]:
    """As `record`, for the next `steps` rows alone, and with the run to resume from after them.

    A `run` of zeros stands for the start. The hints are right if `steps` is at most `rows`. The
    outputs are right once no length passes the returned run's `row`.
    """
    run = lax.cond(run.row == 0, lambda: _start(machine, instance), lambda: run)
    end, recorded = _advance(machine, instance, run, steps, rows)
    return _feedback(machine, instance, end, recorded, run.row, rows), end


def _start(machine: Machine, instance: SizedProblem) -> Run:
    lengths = jnp.ones(len(jax.tree.leaves(instance)[0]), jnp.int32)
    return Run(jnp.int32(0), jax.vmap(machine.init)(instance), lengths)


def _is_long(machine: Machine) -> bool:
    """Whether it runs on so large a list of edges that a step costs less than a row of hints."""
    return machine.sparse and is_long(machine.num_nodes)


def _advance(
    machine: Machine, instance: SizedProblem, start: Run, steps: Array | None, rows: int | None
) -> tuple[Run, Probes]:
    """The run after these steps or all, and the compact hints `[rows, B, ...]` from its start."""
    if not rows:
        return _without_hints(machine, instance, start, steps), {}
    if rows == 1:
        first_row = jax.vmap(machine.compact)(instance, start.states)
        recorded = jax.tree.map(lambda x: x[None], first_row)
        return _without_hints(machine, instance, start, steps), recorded
    if rows >= machine.max_steps:
        return _together(machine, instance, start, steps, rows)
    if _is_long(machine):
        shown = jnp.int32(rows) if steps is None else jnp.minimum(steps, rows)
        middle, recorded = _together(machine, instance, start, shown, rows)
        left = None if steps is None else steps - shown
        return _without_hints(machine, instance, middle, left), recorded
    if steps is not None:
        return _together(machine, instance, start, steps, rows)
    # Rows past the end of a buffer land on its last, so it gets a spare one.
    end, recorded = _together(machine, instance, start, steps, rows + 1)
    return end, jax.tree.map(lambda x: x[:rows], recorded)


def _without_hints(
    machine: Machine, instance: SizedProblem, start: Run, steps: Array | None
) -> Run:
    """The run after these steps or all."""

    def together() -> Run:
        end, _ = _together(machine, instance, start, steps, None)
        return end

    if not _is_long(machine) or len(start.lengths) > _FEW:
        return together()
    one_by_one = functools.partial(_one_by_one, machine, instance, start, steps)
    return lax.platform_dependent(cpu=one_by_one, default=together)


def _one_by_one(machine: Machine, instance: SizedProblem, start: Run, steps: Array | None) -> Run:
    """The run after these steps or all, taken one lane and one edge at a time.

    On a CPU, XLA spreads any read or write of several entries of a large array over threads.
    Waking those takes a few times as long as the rest of a step.
    """

    def run_lane(lane: tuple[SizedProblem, object, Array]) -> Run:
        instance, states, lengths = jax.tree.map(lambda x: x[None], lane)
        instance = map_edges(lambda edges: dataclasses.replace(edges, block_size=1), instance)
        end, _ = _together(machine, instance, Run(start.row, states, lengths), steps, None)
        return end

    ends = lax.map(run_lane, (instance, start.states, start.lengths))
    states, lengths = jax.tree.map(lambda x: x[:, 0], (ends.states, ends.lengths))
    return Run(ends.row.max(), states, lengths)


def _together(
    machine: Machine, instance: SizedProblem, start: Run, steps: Array | None, capacity: int | None
) -> tuple[Run, Probes]:
    """The run after these steps or all, in one loop, and its compact hints `[capacity, B, ...]`."""
    first = 0 if steps is None else start.row

    def compact(states: object) -> Probes:
        return jax.vmap(machine.compact)(instance, states) if capacity else {}

    @functools.partial(jax.jit, inline=True)  # So that it is traced once for both platforms.
    def step(row: Array, carry: _Carry) -> _Carry:
        states, lengths, log = carry
        log = _hint_log.write(log, row - first, compact(states))
        states, done = jax.vmap(machine.advance)(instance, states)
        return _Carry(states, lengths + ~done, log)

    def unfinished(loop: tuple[Array, _Carry]) -> Array:
        row, carry = loop
        going = (carry.lengths > row).any() & (row <= last_row(machine))
        return going if steps is None else going & (row - first < steps)

    def once(loop: tuple[Array, _Carry]) -> tuple[Array, _Carry]:
        row, carry = loop
        return row + 1, step(row, carry)

    def block(loop: tuple[Array, _Carry]) -> tuple[Array, _Carry]:
        """Several steps, since an accelerator waits for the host at each test of the loop."""
        row, carry = loop
        with jax.named_scope("block"):
            # Steps past the end of the run change nothing.
            first_step = jnp.int32(0)
            end_step = jnp.int32(_BLOCK)
            carry = lax.fori_loop(first_step, end_step, lambda i, x: step(row + i, x), carry)
            return row + _BLOCK, carry

    def by_platform(loop: tuple[Array, _Carry]) -> tuple[Array, _Carry]:
        return lax.platform_dependent(loop, cpu=once, default=block)

    body = by_platform if steps is None else once
    like = jax.eval_shape(compact, start.states)
    carry = _Carry(start.states, start.lengths, _hint_log.allocate(like, capacity))
    loop = varying_like(instance, (start.row, carry))
    with jax.named_scope("steps"):
        row, carry = lax.while_loop(unfinished, body, loop)
    lengths = jnp.minimum(carry.lengths, last_row(machine) + 1)
    return Run(row, carry.states, lengths), _hint_log.read(carry.log, like)


def _feedback(
    machine: Machine,
    instance: SizedProblem,
    end: Run,
    recorded: Probes,
    first: Int,
    rows: int | None,
) -> Feedback:
    """The batch of a run, whose recorded hints begin at row `first`.

    The hints are expanded, and zeroed past each length, after the loop: XLA spreads that one pass
    over the cores, as it cannot a loop.
    """

    def one_row(instance: SizedProblem, compact: Probes, live: Array) -> Trajectory:
        hints = machine.expanded(instance, compact)
        return select(live, hints, jax.tree.map(jnp.zeros_like, hints))

    hints: Trajectory = ()
    if rows:
        live = (first + indices(rows))[:, None] < end.lengths[None, :]
        hints = jax.vmap(jax.vmap(one_row), (None, 0, 0))(instance, recorded, live)
    features = Features(jax.vmap(machine.inputs)(instance), hints, end.lengths)
    return Feedback(features, jax.vmap(machine.outputs)(instance, end.states))
