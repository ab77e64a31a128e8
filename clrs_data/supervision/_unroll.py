"""Runs a model's step along trajectories, and feeds its predicted hints back in."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data._batches import Batch, Row, on_own_mesh, where_entries
from clrs_data._scoring import arrays_of, require_shape
from clrs_data.samplers.ops import indices
from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources import Task
from clrs_data.specs import DataPoint, Feedback, Stage
from clrs_data.supervision._carry import Carry, require_mode, unknown_like
from clrs_data.supervision._fed_hints import predicted_hints, true_hints
from clrs_data.supervision._live_rows import longest_of, scan_live
from clrs_data.supervision._logits import sample_logit_shapes
from clrs_data.supervision._ordering import in_task_order
from clrs_data.supervision._views import View, view_of

Tree = TypeVar("Tree")
Logits: TypeAlias = dict[str, Array]
Step: TypeAlias = Callable[[Any, View], tuple[Any, ...]]

# Each row folds two numbers into the key: one for the step's view, one for teacher forcing.
_VIEW_KEY = 0
_FORCING_KEY = 1
_KEYS_PER_ROW = 2


class _Results(NamedTuple):
    """What steps give beside the carry. Hints and `aux` have rows, as have a chunk's outputs."""

    hints: Logits
    outputs: Logits
    aux: object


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
    the step again, so `step` needs no `jax.checkpoint` of its own.

    Args:
      step: `step(hidden, view)` gives the next `hidden`, and logits by name for every output and
        hint, shaped as in `logit_shapes` less the rows. With `mode="none"` it may leave hints out.
      hidden: The model's state at the start of a trajectory: any pytree of arrays `[B, ...]`.
      feedback: A batch or a chunk.
      carry: For a chunk, what the call on the chunk before it gave, or at first `initial_carry`. A
        lane that starts in the middle of a trajectory without its carry has NaN logits.
      mode: How predicted hints are fed back: "soft" as probabilities, "hard" as choices that pass
        no gradient, or "none", where every step sees zeros for them.
      teacher_forcing: The chance that a step sees the true hints, drawn for each sample and row.
        It may be traced. Leave it at 0 to evaluate.
      key: For those draws, and for `view.key`. Give each call a new one.
      max_steps: To train on a batch without hints: how many rows give a gradient.
      algorithm: Its name or a task. It is needed only to order a stored split's probes, where
        those fit several algorithms.
      group_size: For a step that works at any batch size: run whole trajectories so many at a
        time, sorted by length, so that few steps are spent on lanes that have ended. The result
        is the same, but each group has its own `view.key`. It pays on a CPU.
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
    _require_lanes("hidden", hidden, batch.layout.lanes, "Let step close over its parameters.")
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
    ) -> tuple[_Results, Carry]:
        model = _Model(step, has_aux, batch, mode, chance if is_forced else None, key)
        if batch.layout.chunked:
            return _unroll_chunk(model, hidden, carry)
        if group_size is not None:
            return _unroll_in_groups(model, hidden, rows, group_size)
        return _unroll_whole(model, hidden, rows)

    with own_transfers():
        results, carry = jax.jit(run, keep_unused=True)(hidden, batch, carry, teacher_forcing, key)
    logits = results.hints | results.outputs
    return (logits, carry, results.aux) if has_aux else (logits, carry)


class _Group(NamedTuple):
    """Which lanes a part of a batch has, and the shape `(B,)` of all the lanes."""

    lanes: Array
    whole_shape: tuple[int, ...]


@dataclasses.dataclass
class _Model:
    """A user's step, with the making of its view and the feeding back of its hints."""

    step: Step
    has_aux: bool
    batch: Batch
    mode: str
    forcing_chance: Array | None
    key: Array | None
    group: _Group | None = None

    def of_lanes(self, lanes: Array) -> "_Model":
        """The model on some of its batch's lanes."""
        group = _Group(lanes, self.batch.layout.lanes)
        return dataclasses.replace(self, batch=self.batch.take(B=lanes), group=group)

    @functools.cached_property
    def sample_shapes(self) -> dict[str, tuple[int, ...]]:
        return sample_logit_shapes(self.batch)

    def zeros(self, probes: Iterable[DataPoint]) -> Logits:
        """Zeros in the shapes of one row's logits for these probes."""
        return {probe.name: jnp.zeros(self._row_shape(probe.name), jnp.float32) for probe in probes}

    def start(self, hidden: object, row: Row) -> Carry:
        """The carry of a trajectory that begins on this row."""
        return Carry(hidden, {} if self.mode == "none" else true_hints(row, self.sample_shapes))

    def advance(
        self, carry: Carry, row: Row, number: Array, *, is_true: Array | bool
    ) -> tuple[Carry, _Results]:
        """One step: the next carry, and the step's results for this row.

        `is_true` says that the row's hints are true ones. Otherwise only their names are used.
        """
        fed_hints = self.zeros(row.hints) if self.mode == "none" else carry.hints
        view = view_of(row, fed_hints, self._view_key(number))
        hidden, logits, aux = self._checked(self.step(carry.hidden, view), carry.hidden)
        output_logits = {probe.name: logits.pop(probe.name) for probe in self.batch.outputs}
        results = _Results(logits, output_logits, aux)
        if self.mode == "none":
            return Carry(hidden, {}), results

        hints = predicted_hints(row, logits, hard=self.mode == "hard")
        if self.forcing_chance is not None:
            is_forced = is_true & (self._forcing_draws(number) < self.forcing_chance)
            hints = _by_lane(is_forced, true_hints(row, self.sample_shapes), hints)
        return Carry(hidden, hints), results

    def _row_shape(self, name: str) -> tuple[int, ...]:
        return self.batch.layout.lanes + self.sample_shapes[name]

    def _view_key(self, row: Array) -> Array | None:
        if self.key is None:
            return None
        key = jax.random.fold_in(self.key, _KEYS_PER_ROW * row + _VIEW_KEY)
        return key if self.group is None else jax.random.fold_in(key, self.group.lanes[-1])

    def _forcing_draws(self, row: Array) -> Array:
        """A uniform number for each lane, which is the same with groups as without."""
        if self.key is None:  # The chance is 1.
            return jnp.zeros(self.batch.layout.lanes)
        key = jax.random.fold_in(self.key, _KEYS_PER_ROW * row + _FORCING_KEY)
        if self.group is None:
            return jax.random.uniform(key, self.batch.layout.lanes)
        return jax.random.uniform(key, self.group.whole_shape)[self.group.lanes]

    def _checked(self, result: object, hidden_before: object) -> tuple[object, Logits, object]:
        """What the user's step returned, once it is known to be a state, all the logits and aux."""
        hidden, logits, aux = _three_values(result, self.has_aux)
        _require_lanes("aux", aux, self.batch.layout.lanes, "Give one value for each lane.")
        _require_alike(hidden, hidden_before, "step must return a hidden state like the one it got")
        given = arrays_of(logits, "A step's logits")
        unknown = sorted(given.keys() - self.sample_shapes.keys())
        if unknown:
            raise ValueError(checks.unknown("hint or output", unknown[0], self.sample_shapes))

        optional = {hint.name for hint in self.batch.hints} if self.mode == "none" else set()
        checked = {}
        for name in self.sample_shapes:
            if name in given or name not in optional:
                values = require_shape("result of the step", name, given, self._row_shape(name))
                checked[name] = jnp.asarray(values, jnp.float32)
        return hidden, checked, jax.tree.map(jnp.asarray, aux)


class _Progress(NamedTuple):
    """Where whole trajectories stand: each lane's carry, and its latest logits for the outputs."""

    carry: Carry
    outputs: Logits


def _unroll_whole(model: _Model, hidden: object, rows: int) -> tuple[_Results, Carry]:
    """Scans the `rows` that give a gradient, and then loops on until every trajectory has ended."""
    batch = model.batch
    last_number = jnp.maximum(batch.lengths - 1, 1)  # The row that each lane's last step predicts.
    last_of_all = longest_of(last_number)
    last_scanned = max(rows - 1, 1)

    @functools.partial(jax.jit, inline=True)  # So that both loops share one trace of the step.
    def advance(before: _Progress, number: Array) -> tuple[_Progress, _Results]:
        """The step that predicts row `number`. Row 0 is given, so there it changes nothing."""
        row = batch.row(jnp.minimum(number, rows - 1))
        carry, results = model.advance(before.carry, row, number, is_true=number < rows)
        takes_step = (number > 0) & (number <= last_number)
        after = _by_lane(takes_step, _Progress(carry, results.outputs), before)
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
    start = _by_lane(last_number > 0, start, start)  # Splits it over devices as the lanes are.
    numbers = indices(last_scanned + 1)
    is_live = (numbers > 0) & (numbers <= last_of_all)
    with jax.named_scope("rows"):
        scanned, by_row = scan_live(advance, start, numbers, is_live)
    further = lax.stop_gradient((jnp.int32(last_scanned + 1), scanned))
    _, ended = lax.while_loop(is_running, further_step, further)
    carry, outputs = _by_lane(last_number > last_scanned, lax.stop_gradient(ended), scanned)
    if not rows:
        outputs = _refusing_gradient(outputs)
    return jax.tree.map(lambda x: x[:rows], by_row)._replace(outputs=outputs), carry


def _unroll_in_groups(
    model: _Model, hidden: object, rows: int, group_size: int
) -> tuple[_Results, Carry]:
    """Unrolls the lanes a group at a time, in order of length, so that short groups end early."""
    (batch_size,) = model.batch.layout.lanes
    by_length = jnp.argsort(model.batch.lengths)
    num_repeats = -batch_size % group_size  # Repeats of the shortest fill up the first group.
    groups = jnp.pad(by_length, (num_repeats, 0), mode="edge").reshape(-1, group_size)

    def unroll_group(lanes: Array) -> tuple[_Results, Carry]:
        own_hidden = jax.tree.map(lambda x: x[lanes], hidden)
        return _unroll_whole(model.of_lanes(lanes), own_hidden, rows)

    results, carry = lax.map(unroll_group, groups)
    group, place = jnp.divmod(jnp.argsort(by_length) + num_repeats, group_size)
    hints, aux = jax.tree.map(
        lambda x: x.swapaxes(0, 1)[:, group, place], (results.hints, results.aux)
    )
    outputs, carry = jax.tree.map(lambda x: x[group, place], (results.outputs, carry))
    return _Results(hints, outputs, aux), carry


def _unroll_chunk(model: _Model, hidden: object, carry: Carry | None) -> tuple[_Results, Carry]:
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
        _require_alike(carry, fresh, "carry must be from this task and mode")

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def advance(before: Carry, number: Array) -> tuple[Carry, _Results]:
        row = batch.row(number)
        before = _by_lane(is_first[number], model.start(hidden, row), before)
        after, results = model.advance(before, row, number, is_true=True)
        has_moved = is_live[number] & ~is_first[number]
        outputs = _zero_unless(is_live[number], results.outputs)
        results = _zero_unless(has_moved, results)._replace(outputs=outputs)
        return _by_lane(has_moved, after, before), results

    start = _by_lane(is_first[0], fresh, fresh if carry is None else carry)
    ended, results = lax.scan(advance, start, indices(batch.layout.rows))
    if carry is None:  # Where a lane stands is unknown until its first `is_first`.
        is_known = (jnp.cumsum(is_first, 0) > 0) | ~is_live
        results = jax.tree.map(lambda x: where_entries(is_known, x, unknown_like(x)), results)
        ended = _by_lane(is_known[-1], ended, jax.tree.map(unknown_like, ended))
    return results, ended


def _by_lane(condition: Array, if_true: Tree, if_false: Tree) -> Tree:
    """`where` on trees of arrays `[B, ...]`. The result is split over devices as `condition` is."""

    def select(x: Array, y: Array) -> Array:
        # On an explicit mesh, `where` refuses operands of equal shapes that are split differently.
        # The extra leading axis makes it broadcast them, and then it takes any split.
        return jnp.where(condition.reshape(1, *condition.shape, *[1] * (x.ndim - 1)), x, y)[0]

    return jax.tree.map(select, if_true, if_false)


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


def _three_values(result: object, has_aux: bool) -> tuple[object, object, object]:
    """A step's `hidden`, logits and aux, which is None without `has_aux`."""
    count = len(result) if isinstance(result, tuple) else None
    if count == 3 and not has_aux:
        raise TypeError("step returned three values. Pass has_aux=True to unroll.")
    if not isinstance(result, tuple) or count != (3 if has_aux else 2):
        wanted = "(hidden, logits, aux)" if has_aux else "(hidden, logits)"
        found = type(result).__name__ if count is None else f"{count} values"
        raise TypeError(f"step must return {wanted}, got {found}.")
    return result if has_aux else (*result, None)


def _require_lanes(name: str, tree: object, lanes: tuple[int, ...], remedy: str) -> None:
    for path, leaf in jax.tree.leaves_with_path(tree):
        if np.shape(leaf)[:1] != lanes:
            raise ValueError(
                f"{name}{jax.tree_util.keystr(path)} has shape {np.shape(leaf)}. Each array must "
                f"start with the batch's {lanes[0]}. {remedy}"
            )


def _require_alike(given: object, wanted: object, message: str) -> None:
    """Refuses a tree that differs from the wanted one in structure, dtypes or shapes."""

    def summary(tree: object) -> object:
        return jax.tree.map(lambda x: f"{jnp.result_type(x)}{list(np.shape(x))}", tree)

    if jax.tree.flatten(summary(given)) != jax.tree.flatten(summary(wanted)):
        raise ValueError(f"{message}: {summary(wanted)}, and not {summary(given)}.")
