"""Runs a model's step along trajectories, and feeds its predicted hints back in."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data._batches import Batch, on_own_mesh, where_entries
from clrs_data.samplers.ops import indices
from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources import Task
from clrs_data.specs import Feedback, Stage
from clrs_data.supervision._carry import Carry, require_mode, unknown_like
from clrs_data.supervision._live_rows import longest_of, scan_live
from clrs_data.supervision._model import (
    Logits,
    Model,
    Results,
    Step,
    Tree,
    by_lane,
    require_alike,
    require_lanes,
)
from clrs_data.supervision._ordering import in_task_order


def unroll(
    step: Step,
    hidden: object,
    feedback: Feedback,
    carry: Carry | None = None,
    mode: str = "soft",
    teacher_forcing: float | Array = 0.0,
    key: Array | None = None,
    *,
    max_steps: int | None = None,
    algorithm: str | Task | None = None,
    group_size: int | None = None,
    has_aux: bool = False,
) -> tuple[Any, ...]:
    """Runs `step` along each trajectory of a batch or a chunk, as the benchmark's models run.

    A trajectory of `L` rows takes `L - 1` steps, and at least one. The first sees the true first
    row of hints. Each predicts the next row, which the next step sees, and the last one gives the
    outputs. A trajectory that is longer than the batch's hints is still run to its end, but those
    steps store no logits of hints and give no gradient. So the first row of hints is enough for
    evaluation, in memory that does not grow with the lengths.

    Rows past the longest trajectory are skipped. A gradient stores only each row's carry and runs
    the step again, so `step` needs no `jax.checkpoint` of its own. A trajectory gets the same
    logits whole or in chunks, but a gradient stops at a chunk's start. With dm-clrs's one-step
    network as the step, the logits are dm-clrs's.

    Call it inside your own `jit`, since it compiles on every call outside one. `step` runs inside
    `lax.scan`, so it may not change a module, and its dropout draws from `view.key`.

    Args:
      step: `step(hidden, view)` gives the next `hidden`, and logits by name for every output and
        hint, shaped as in `logit_shapes` less the rows. With `mode="none"` it may leave hints out.
      hidden: The model's state at the start of a trajectory: any pytree of arrays `[B, ...]`.
      feedback: A batch or a chunk.
      carry: For a chunk, what the call on the chunk before it gave, or at first `initial_carry`. A
        lane that starts in the middle of a trajectory without its carry has NaN logits.
      mode: How predicted hints are fed back: "soft" as probabilities, "hard" as choices that pass
        no gradient, or "none", where every step sees zeros for them. dm-clrs's `hard_on_eval` is
        "soft" to train and "hard" to evaluate.
      teacher_forcing: The chance that a step sees the true hints, drawn for each sample and row.
        It may be traced. Leave it at 0 to evaluate.
      key: For those draws, and for `view.key`. Give each call a new one.
      max_steps: To train on a batch without hints: how many rows give a gradient.
      algorithm: Its name or a task. It is needed only to order a stored split's probes, where
        those fit several algorithms.
      group_size: For a step that works at any batch size: run whole trajectories so many at a
        time, sorted by length, so that few steps are spent on lanes that have ended. The result
        is the same, but each group has its own `view.key`. It pays on a CPU, if lengths vary.
      has_aux: Whether `step` gives a third value, any pytree of arrays `[B, ...]`.

    Returns:
      Float32 logits for `losses` and `predictions`, and the carry. Its `hidden` is each lane's
      latest, and its `hints` are those that the next step would see. With `has_aux` the steps'
      third values follow, `[T, B, ...]`. They line up with the logits of hints: row `t` is from the
      step that predicts row `t`, and a trajectory's first row and the dead rows are zeros.
    """
    if isinstance(carry, str):
        raise TypeError(f"The fourth argument is the carry. Write mode={carry!r}.")
    batch = in_task_order(Batch.of(feedback, algorithm))
    if len(batch.layout.lanes) != 1:
        raise ValueError("unroll takes a batch, with lengths [B]. Use concatenate([sample]).")
    require_lanes("hidden", hidden, batch.layout.lanes, "Let step close over its parameters.")
    is_forced = _is_forced(mode, teacher_forcing, key)
    if max_steps is not None and batch.layout.rows:
        raise ValueError("max_steps is for a whole batch without hints. This one has its own rows.")
    rows = batch.layout.rows if max_steps is None else checks.integer("max_steps", max_steps, 1)
    if group_size is not None:
        group_size = _checked_group_size(group_size, batch)
    has_aux = checks.flag("has_aux", has_aux)

    @on_own_mesh
    def run(
        hidden: object, batch: Batch, carry: Carry | None, chance: Array, key: Array | None
    ) -> tuple[Results, Carry]:
        model = Model(step, has_aux, batch, mode, chance if is_forced else None, key)
        if batch.layout.chunked:
            return _unroll_chunk(model, hidden, carry)
        if group_size is not None:
            return _unroll_in_groups(model, hidden, rows, group_size)
        return _unroll_whole(model, hidden, rows)

    with own_transfers():
        results, carry = jax.jit(run, keep_unused=True)(hidden, batch, carry, teacher_forcing, key)
    logits = results.hints | results.outputs
    return (logits, carry, results.aux) if has_aux else (logits, carry)


class _Progress(NamedTuple):
    """Where whole trajectories stand: each lane's carry, and its latest logits for the outputs."""

    carry: Carry
    outputs: Logits


def _unroll_whole(model: Model, hidden: object, rows: int) -> tuple[Results, Carry]:
    """Scans the `rows` that give a gradient, and then loops on until every trajectory has ended."""
    batch = model.batch
    last_number = jnp.maximum(batch.lengths - 1, 1)  # The row that each lane's last step predicts.
    last_of_all = longest_of(last_number)
    last_scanned = max(rows - 1, 1)

    @functools.partial(jax.jit, inline=True)  # So that both loops share one trace of the step.
    def advance(before: _Progress, number: Array) -> tuple[_Progress, Results]:
        """The step that predicts row `number`. Row 0 is given, so there it changes nothing."""
        row = batch.row(jnp.minimum(number, rows - 1))
        carry, results = model.advance(before.carry, row, number, is_true=number < rows)
        takes_step = (number > 0) & (number <= last_number)
        after = by_lane(takes_step, _Progress(carry, results.outputs), before)
        predicts_a_row = takes_step & (number < batch.lengths)
        return after, _zero_unless(predicts_a_row, results._replace(outputs={}))

    def is_running(loop: tuple[Array, _Progress]) -> Array:
        number, _ = loop
        return number <= last_of_all

    def further_step(loop: tuple[Array, _Progress]) -> tuple[Array, _Progress]:
        number, before = loop
        after, _ = advance(before, number)
        return number + 1, after

    start = _Progress(model.start(hidden, batch.row(0)), model.zeros(batch.outputs))
    start = by_lane(last_number > 0, start, start)  # Splits it over devices as the lanes are.
    numbers = indices(last_scanned + 1)
    is_live = (numbers > 0) & (numbers <= last_of_all)
    with jax.named_scope("rows"):
        scanned, by_row = scan_live(advance, start, numbers, is_live)
    further = lax.stop_gradient((jnp.int32(last_scanned + 1), scanned))
    _, ended = lax.while_loop(is_running, further_step, further)
    carry, outputs = by_lane(last_number > last_scanned, lax.stop_gradient(ended), scanned)
    if not rows:
        outputs = _refusing_gradient(outputs)
    return jax.tree.map(lambda x: x[:rows], by_row)._replace(outputs=outputs), carry


def _unroll_in_groups(
    model: Model, hidden: object, rows: int, group_size: int
) -> tuple[Results, Carry]:
    """Unrolls the lanes a group at a time, in order of length, so that short groups end early."""
    (batch_size,) = model.batch.layout.lanes
    by_length = jnp.argsort(model.batch.lengths)
    num_repeats = -batch_size % group_size  # Repeats of the shortest fill up the first group.
    groups = jnp.pad(by_length, (num_repeats, 0), mode="edge").reshape(-1, group_size)

    def unroll_group(lanes: Array) -> tuple[Results, Carry]:
        own_hidden = jax.tree.map(lambda x: x[lanes], hidden)
        return _unroll_whole(model.of_lanes(lanes), own_hidden, rows)

    results, carry = lax.map(unroll_group, groups)
    group, place = jnp.divmod(jnp.argsort(by_length) + num_repeats, group_size)
    hints, aux = jax.tree.map(
        lambda x: x.swapaxes(0, 1)[:, group, place], (results.hints, results.aux)
    )
    outputs, carry = jax.tree.map(lambda x: x[group, place], (results.outputs, carry))
    return Results(hints, outputs, aux), carry


def _unroll_chunk(model: Model, hidden: object, carry: Carry | None) -> tuple[Results, Carry]:
    """Scans a chunk. Each row's logits are made in its own chunk, so that all give a gradient.

    A trajectory's first row is given, so the step that is taken there does not move the carry. It
    only supplies the outputs of a trajectory that has no other row.
    """
    batch = model.batch
    is_first = batch.feedback.features.is_first > 0
    is_live = batch.live
    fresh = model.start(hidden, batch.row(0))
    if carry is not None:
        carry = Carry(*carry)  # A checkpoint may give it back as a plain tuple.
        require_alike(carry, fresh, "carry must be from this task and mode")

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def advance(before: Carry, number: Array) -> tuple[Carry, Results]:
        row = batch.row(number)
        before = by_lane(is_first[number], model.start(hidden, row), before)
        after, results = model.advance(before, row, number, is_true=True)
        has_moved = is_live[number] & ~is_first[number]
        outputs = _zero_unless(is_live[number], results.outputs)
        results = _zero_unless(has_moved, results)._replace(outputs=outputs)
        return by_lane(has_moved, after, before), results

    start = by_lane(is_first[0], fresh, fresh if carry is None else carry)
    ended, results = lax.scan(advance, start, indices(batch.layout.rows))
    if carry is None:  # Where a lane stands is unknown until its first `is_first`.
        is_known = (jnp.cumsum(is_first, 0) > 0) | ~is_live
        results = jax.tree.map(lambda x: where_entries(is_known, x, unknown_like(x)), results)
        ended = by_lane(is_known[-1], ended, jax.tree.map(unknown_like, ended))
    return results, ended


def _zero_unless(lanes: Array, tree: Tree) -> Tree:
    return jax.tree.map(lambda x: where_entries(lanes, x, np.zeros((), x.dtype)), tree)


@jax.custom_jvp
def _refusing_gradient(outputs: Logits) -> Logits:
    """The identity. Differentiating it raises, where a gradient of zeros would go unnoticed."""
    return outputs


@_refusing_gradient.defjvp
def _refuse_gradient(primals: object, tangents: object) -> tuple[Logits, Logits]:
    raise ValueError(
        "A batch without hints does not say how many steps to keep for a gradient. Pass "
        "max_steps=task.max_steps to unroll, or fewer."
    )


def _is_forced(mode: str, chance: float | Array, key: Array | None) -> bool:
    """Whether any step may see the true hints. It checks the three arguments that decide that."""
    require_mode(mode)
    is_traced = isinstance(chance, jax.core.Tracer)
    known_chance = None if is_traced else checks.real("teacher_forcing", chance, 0, 1)
    if known_chance == 0:
        return False
    if mode == "none":
        raise ValueError("mode='none' feeds no hints back, so leave teacher_forcing out.")
    if key is None and known_chance != 1:
        raise ValueError("teacher_forcing is drawn at random. Pass a key.")
    return True


def _checked_group_size(group_size: int, batch: Batch) -> int:
    batch.layout.require_whole("group_size")
    if any(batch.sharding(Stage.INPUT)):
        raise ValueError(
            "group_size sorts the lanes, and these are split over devices. Leave it out, or call "
            "unroll inside shard_map."
        )
    return min(checks.integer("group_size", group_size, 1), batch.layout.lanes[0])
