"""One step of a user's model: its view, the checks of what it returns, and the hints fed back."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import Batch, Row
from clrs_data._scoring import arrays_of, require_shape
from clrs_data.samplers.runtime import checks
from clrs_data.specs import DataPoint
from clrs_data.supervision._carry import Carry
from clrs_data.supervision._fed_hints import predicted_hints, true_hints
from clrs_data.supervision._logits import sample_logit_shapes
from clrs_data.supervision._views import View, view_of

Tree = TypeVar("Tree")
Logits: TypeAlias = dict[str, Array]
Step: TypeAlias = Callable[[Any, View], tuple[Any, ...]]

# Each row folds two numbers into the key: one for the step's view, one for teacher forcing.
_VIEW_KEY = 0
_FORCING_KEY = 1
_KEYS_PER_ROW = 2


class Results(NamedTuple):
    """What steps give beside the carry. Hints and `aux` have rows, as have a chunk's outputs."""

    hints: Logits
    outputs: Logits
    aux: object


class _Group(NamedTuple):
    """Which lanes a part of a batch has, and the shape `(B,)` of all the lanes."""

    lanes: Array
    whole_shape: tuple[int, ...]


@dataclasses.dataclass
class Model:
    """A user's step, with the making of its view and the feeding back of its hints."""

    step: Step
    has_aux: bool
    batch: Batch
    mode: str
    forcing_chance: Array | None
    key: Array | None
    group: _Group | None = None

    def of_lanes(self, lanes: Array) -> "Model":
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
    ) -> tuple[Carry, Results]:
        """One step: the next carry, and the step's results for this row.

        `is_true` says that the row's hints are true ones. Otherwise only their names are used.
        """
        fed_hints = self.zeros(row.hints) if self.mode == "none" else carry.hints
        view = view_of(row, fed_hints, self._view_key(number))
        hidden, logits, aux = self._checked(self.step(carry.hidden, view), carry.hidden)
        output_logits = {probe.name: logits.pop(probe.name) for probe in self.batch.outputs}
        results = Results(logits, output_logits, aux)
        if self.mode == "none":
            return Carry(hidden, {}), results

        hints = predicted_hints(row, logits, hard=self.mode == "hard")
        if self.forcing_chance is not None:
            is_forced = is_true & (self._forcing_draws(number) < self.forcing_chance)
            hints = by_lane(is_forced, true_hints(row, self.sample_shapes), hints)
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
        require_lanes("aux", aux, self.batch.layout.lanes, "Give one value for each lane.")
        require_alike(hidden, hidden_before, "step must return a hidden state like the one it got")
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


def by_lane(condition: Array, if_true: Tree, if_false: Tree) -> Tree:
    """`where` on trees of arrays `[B, ...]`. The result is split over devices as `condition` is."""

    def select(x: Array, y: Array) -> Array:
        # On an explicit mesh, `where` refuses operands of equal shapes that are split differently.
        # The extra leading axis makes it broadcast them, and then it takes any split.
        return jnp.where(condition.reshape(1, *condition.shape, *[1] * (x.ndim - 1)), x, y)[0]

    return jax.tree.map(select, if_true, if_false)


def _three_values(result: object, has_aux: bool) -> tuple[object, object, object]:
    """A step's `hidden`, logits and aux, which is None without `has_aux`."""
    count = len(result) if isinstance(result, tuple) else None
    if count == 3 and not has_aux:
        raise TypeError("step returned three values. Pass has_aux=True to unroll.")
    if not isinstance(result, tuple) or count != (3 if has_aux else 2):
        wanted = "(hidden, logits, aux)" if has_aux else "(hidden, logits)"
        found = type(result).__name__ if count is None else f"{count} values"
        raise TypeError(f"step must return {wanted}, got {found}.")
    hidden, logits, *rest = result
    return hidden, logits, rest[0] if has_aux else None


def require_lanes(name: str, tree: object, lanes: tuple[int, ...], remedy: str) -> None:
    for path, leaf in jax.tree.leaves_with_path(tree):
        if np.shape(leaf)[:1] != lanes:
            raise ValueError(
                f"{name}{jax.tree_util.keystr(path)} has shape {np.shape(leaf)}. Each array must "
                f"start with the batch's {lanes[0]}. {remedy}"
            )


def require_alike(given: object, wanted: object, message: str) -> None:
    """Refuses a tree that differs from the wanted one in structure, dtypes or shapes."""

    def summary(tree: object) -> object:
        return jax.tree.map(lambda x: f"{jnp.result_type(x)}{list(np.shape(x))}", tree)

    if jax.tree.flatten(summary(given)) != jax.tree.flatten(summary(wanted)):
        raise ValueError(f"{message}: {summary(wanted)}, and not {summary(given)}.")
