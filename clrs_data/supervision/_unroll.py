"""Runs a model's step along trajectories, and feeds its predicted hints back in."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data._batches import on_own_mesh, require_pointers_fit, where_entries
from clrs_data._scoring import arrays_of, require_shape
from clrs_data.samplers.ops import indices
from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources import Task
from clrs_data.samplers.transforms import live_rows
from clrs_data.specs import Features, Feedback, is_chunk
from clrs_data.supervision._features import in_task_order
from clrs_data.supervision._views import (
    View,
    first_row,
    predicted_hints,
    row_shapes,
    true_hints,
    view_of,
)

Logits: TypeAlias = dict[str, Array]
Step: TypeAlias = Callable[[Any, View], tuple[Any, Mapping[str, Any]]]

_MODES = ("soft", "hard", "none")


class Carry(NamedTuple):
    """What each lane's next step starts from."""

    hidden: Any
    hints: dict[str, Array]


def unroll(
    step: Step,
    hidden: Any,
    feedback: Feedback,
    carry: Carry | None = None,
    mode: str = "soft",
    teacher_forcing: float | Array = 0.0,
    key: Array | None = None,
    *,
    max_steps: int | None = None,
    algorithm: str | Task | None = None,
) -> tuple[Logits, Carry]:
    """Runs `step` along each trajectory of a batch or a chunk, as the benchmark's models run.

    A trajectory of `L` rows takes `L - 1` steps, and at least one. The first sees the true first
    row of hints. Each predicts the next row, which the next step sees, and the last one gives the
    outputs. Steps past the batch's rows of hints keep nothing, and give no gradient. So the first
    row is enough for evaluation, in memory that does not grow with the lengths.

    Args:
      step: `step(hidden, view)` gives the next `hidden`, and logits by name for every output and
        hint, shaped as in `logit_shapes` less the rows. With `mode="none"` it may leave hints out.
      hidden: The model's state at the start of a trajectory: any pytree of arrays `[B, ...]`.
      feedback: A batch or a chunk.
      carry: For a chunk, what the stream's last chunk gave. A lane that starts in the middle of a
        trajectory without one has NaN logits.
      mode: How predicted hints are fed back: "soft" as probabilities, "hard" as choices that pass
        no gradient, or "none", where every step sees zeros for them.
      teacher_forcing: The chance that a step sees the true hints, drawn for each sample and row.
        It may be traced. Leave it at 0 to evaluate.
      key: For those draws, and for `view.key`. Give each call a new one.
      max_steps: To train on a batch without hints: how many rows give a gradient.
      algorithm: As in `features`.

    Returns:
      Float32 logits for `losses` and `predictions`, and the carry. Its `hidden` is each lane's
      latest, and its `hints` are those that the next step would see.
    """
    if isinstance(carry, str):
        raise TypeError(f"The fourth argument is the carry. Write mode={carry!r}.")
    feedback = in_task_order(feedback, algorithm)
    require_pointers_fit(feedback)
    _require_lanes(hidden, feedback.features[-1].shape[-1])
    is_forced = _is_forced(mode, teacher_forcing, key)
    if max_steps is not None and (is_chunk(feedback) or feedback.features.hints):
        raise ValueError("max_steps is for a whole batch without hints. This one has its own rows.")
    rows = None if max_steps is None else checks.integer("max_steps", max_steps, 1)

    @on_own_mesh
    def run(hidden: Any, feedback: Feedback, carry: Any, chance: Any, key: Any) -> Any:
        model = _Model(step, feedback, mode, chance if is_forced else None, key)
        return _chunk(model, hidden, carry) if is_chunk(feedback) else _whole(model, hidden, rows)

    with own_transfers():
        return jax.jit(run, keep_unused=True)(hidden, feedback, carry, teacher_forcing, key)


@dataclasses.dataclass
class _Model:
    """A user's step, with what goes into it and what is made of its logits."""

    step: Step
    feedback: Feedback
    mode: str
    chance: Array | None  # Of teacher forcing.
    key: Array | None

    @functools.cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return row_shapes(self.feedback)

    @functools.cached_property
    def hint_names(self) -> list[str]:
        return [probe.name for probe in self.feedback.features.hints]

    def zeros(self, names: list[str]) -> Logits:
        return {name: jnp.zeros(self.shapes[name], jnp.float32) for name in names}

    def start(self, hidden: Any, row: Feedback) -> Carry:
        return Carry(hidden, {} if self.mode == "none" else true_hints(row, self.shapes))

    def advance(self, carry: Carry, row: Feedback, number: Array, is_true: bool) -> Any:
        """The next carry, and the logits of `row`. Only if it `is_true` can its hints be forced."""
        step_key = None if self.key is None else self._key(number, 0)
        seen = view_of(row, carry.hints or self.zeros(self.hint_names), step_key)
        hidden, logits = self._checked(self.step(carry.hidden, seen), carry.hidden)
        if self.mode == "none":
            return Carry(hidden, {}), logits
        hints = predicted_hints(row, logits, hard=self.mode == "hard")
        if is_true and self.chance is not None:
            lanes = row.features.lengths.shape
            draw = 0 if self.key is None else jax.random.uniform(self._key(number, 1), lanes)
            forced = jnp.broadcast_to(draw < self.chance, lanes)
            hints = _pick(forced, true_hints(row, self.shapes), hints)
        return Carry(hidden, hints), logits

    def _key(self, row: Array, use: int) -> Array:
        return jax.random.fold_in(self.key, 2 * row + use)  # type: ignore[arg-type]

    def _checked(self, result: Any, before: Any) -> tuple[Any, Logits]:
        if not isinstance(result, tuple) or len(result) != 2:
            raise TypeError(f"step must return (hidden, logits), got {type(result).__name__}.")
        _require_alike(result[0], before, "step must return a hidden state like the one it got")
        given = arrays_of(result[1], "A step's logits")
        for name in given.keys() - self.shapes.keys():
            raise ValueError(checks.unknown("hint or output", name, self.shapes))
        optional = set(self.hint_names if self.mode == "none" else ()) - given.keys()
        return result[0], {
            name: require_shape("result of the step", name, given, shape).astype(jnp.float32)
            for name, shape in self.shapes.items()
            if name not in optional
        }


def _whole(model: _Model, hidden: Any, rows: int | None) -> tuple[Logits, Carry]:
    (inputs, hints, lengths), first = model.feedback.features, first_row(model.feedback)
    kept = len(hints[0].data) if hints else rows or 0
    last = jnp.maximum(lengths - 1, 1)  # The row that each lane's last step predicts.

    def advance(state: Any, number: Array, row: Feedback, is_true: bool) -> Any:
        carry, logits = model.advance(state[0], row, number, is_true)
        outputs = {name: logits.pop(name) for name in state[1]}
        return _pick(number <= last, (carry, outputs), state), _only(number < lengths, logits)

    def kept_step(state: Any, number: Array) -> Any:
        own = jax.tree.map(lambda x: x[jnp.minimum(number, kept - 1)], hints)
        return advance(state, number, Feedback(Features(inputs, own, lengths), ()), kept > 1)

    def further_step(counted: Any) -> Any:
        return counted[0] + 1, advance(counted[1], counted[0], first, is_true=False)[0]

    start = model.start(hidden, first), model.zeros([p.name for p in model.feedback.outputs])
    steps = max(kept - 1, 1)
    with jax.named_scope("rows"):
        state, stacked = lax.scan(kept_step, _pick(last > 0, start, start), indices(steps) + 1)
    _, ended = lax.while_loop(lambda x: x[0] <= last.max(), further_step, (steps + 1, state))
    carry, outputs = _pick(last > steps, lax.stop_gradient(ended), state)
    if not kept:
        outputs = _without_gradient(outputs)
    shifted = {name: jnp.concatenate([jnp.zeros_like(x[:1]), x]) for name, x in stacked.items()}
    return {name: x[:kept] for name, x in shifted.items()} | outputs, carry


def _chunk(model: _Model, hidden: Any, carry: Carry | None) -> tuple[Logits, Carry]:
    """Each row's logits are made in its own chunk, so that all of them give a gradient.

    A first row needs a step only if it is the last too, and the next row takes that step again.
    """
    inputs, hints, is_first, _ = model.feedback.features
    is_first, is_live = is_first > 0, live_rows(model.feedback)
    start = model.start(hidden, first_row(model.feedback))
    if carry is not None:
        _require_alike(carry := Carry(*carry), start, "carry must be from this task and mode")

    def advance(before: Carry, parts: Any) -> tuple[Carry, Logits]:
        number, first, live, *probes = parts
        row = Feedback(Features(*probes, first), ())  # type: ignore[call-arg]
        before = _pick(first, model.start(hidden, row), before)
        after, logits = model.advance(before, row, number, is_true=True)
        of_hints = {name: logits.pop(name) for name in model.hint_names if name in logits}
        moved = live & ~first
        return _pick(moved, after, before), _only(moved, of_hints) | _only(live, logits)

    rows = indices(len(is_first)), is_first, is_live, inputs, hints
    ended, logits = lax.scan(advance, _pick(is_first[0], start, carry or start), rows)
    if carry is None:  # Where a lane stands is unknown until its first `is_first`.
        is_known = (jnp.cumsum(is_first, 0) > 0) | ~is_live
        logits = {name: where_entries(is_known, x, jnp.nan) for name, x in logits.items()}
        ended = _pick(is_known[-1], ended, jax.tree.map(_spoiled, ended))
    return logits, ended


def _pick(lanes: Array, chosen: Any, otherwise: Any) -> Any:
    """The result is split over devices as `lanes` is, which a loop's start has to be."""

    def pick(x: Array, y: Array) -> Array:
        # With one more axis all three are broadcast. Equal shapes would have to be split alike.
        return jnp.where(lanes.reshape(1, *lanes.shape, *[1] * (x.ndim - 1)), x, y)[0]

    return jax.tree.map(pick, chosen, otherwise)


def _only(lanes: Array, logits: Logits) -> Logits:
    return {name: where_entries(lanes, x, 0) for name, x in logits.items()}


def _spoiled(values: Array) -> Array:
    is_real = jnp.issubdtype(values.dtype, jnp.floating)
    return jnp.full_like(values, jnp.nan) if is_real else values


@jax.custom_jvp
def _without_gradient(outputs: Logits) -> Logits:
    return outputs


@_without_gradient.defjvp
def _(*_: Any) -> Any:
    raise ValueError(
        "A batch without hints does not say how many steps to keep for a gradient. Pass "
        "max_steps=task.max_steps to unroll, or fewer."
    )


def _is_forced(mode: str, chance: Any, key: Array | None) -> bool:
    if mode not in _MODES:
        raise ValueError(checks.unknown("mode", mode, _MODES))
    if not isinstance(chance, jax.core.Tracer):
        chance = checks.real("teacher_forcing", checks.plain(chance), 0, 1)
    if isinstance(chance, Real) and chance == 0:
        return False
    if mode == "none":
        raise ValueError("mode='none' feeds no hints back, so leave teacher_forcing out.")
    if key is None and not (isinstance(chance, Real) and chance == 1):
        raise ValueError("teacher_forcing is drawn at random. Pass a key.")
    return True


def _require_lanes(hidden: Any, batch_size: int) -> None:
    for path, leaf in jax.tree.leaves_with_path(hidden):
        if np.shape(leaf)[:1] != (batch_size,):
            raise ValueError(
                f"hidden{jax.tree_util.keystr(path)} has shape {np.shape(leaf)}. Each array must "
                f"start with the batch's {batch_size}. Let step close over its parameters."
            )


def _require_alike(given: Any, wanted: Any, message: str) -> None:
    kinds = [
        jax.tree.map(lambda x: f"{jnp.result_type(x)}{list(np.shape(x))}", tree)
        for tree in (given, wanted)
    ]
    if jax.tree.flatten(kinds[0]) != jax.tree.flatten(kinds[1]):
        raise ValueError(f"{message}: {kinds[1]}, and not {kinds[0]}.")
