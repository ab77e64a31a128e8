"""CLRS-Text as batches of tokens, made on the device."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import NamedSharding

from clrs_data._batches import batch_program
from clrs_data.clrs_text._decimals import MOST_DECIMALS, rounded, truncated
from clrs_data.clrs_text._layout import Layout, data_of, layout_of
from clrs_data.clrs_text._slots import EMPTY, NO_STEP, UNPRINTABLE, Writer
from clrs_data.clrs_text._vocabulary import PAD
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, memory, own_transfers, program
from clrs_data.samplers.sources import (
    BATCH_AXES,
    Task,
    algorithm_of,
    altered_samples,
    checked_length,
    checked_rows,
    sample_bytes,
    setup_of,
)
from clrs_data.specs import DataPoint, Feedback, Type, node_mask_of

_BYTES_PER_SLOT, _BYTES_PER_TOKEN, _SURVEY_BYTES = 16, 13, 2**26
_STEP_SHIFT = 8  # A token and its step move to their place as one int32.


class Tokens(NamedTuple):
    """A row for each sample: `START`, the question, the answer, `END`, and then `PAD`.

    Attributes:
      ids: Int32 `[B, max_tokens]`.
      loss_mask: Booleans, true on the answer and its `END`. Predict these from those before them.
      step: The row of hints that a token prints, or -1. The final answer counts as the last row.
      lengths: `[B]`, the true ones. A row that is longer than `max_tokens` is cut, with no `END`.
      question_lengths: `[B]`, with `START`: where each answer begins.
    """

    ids: Array
    loss_mask: Array
    step: Array
    lengths: Array
    question_lengths: Array

    def questions(self) -> "Tokens":
        """The same rows without their answers, for a model to continue at `lengths`."""
        return _questions(self)


def sample_tokens(
    task: Task,
    key: Array,
    batch_size: int,
    max_tokens: int = 2048,
    use_hints: bool = False,
    decimals: int = 3,
    *,
    sharding: NamedSharding | None = None,
    length: Any = None,
) -> tuple[Tokens, Feedback]:
    """A batch as text and as graphs. It is pure, and sample `i` depends on the key and `i` alone.

    The problems are those of `task.sample`, truncated before they are solved. Decoded, a row is
    `format_clrs_example` of its sample.

    Args:
      task: Any that is not sparse.
      key: A JAX key.
      batch_size: `B`.
      max_tokens: The length of the rows. See `tokens_needed`.
      use_hints: Whether answers show the steps. The graphs have their hints either way.
      decimals: How many floats keep, from 1 to 4. They also keep at most six digits in all.
      sharding: As in `Task.sample`.
      length: Likewise.

    Examples:
      >>> tokens, _ = cd.clrs_text.sample_tokens(cd.make("minimum", 2), jax.random.key(0), 1, 64)
      >>> cd.clrs_text.decode(tokens.ids[0]).splitlines()[::2]
      ['minimum:', 'min:', '']
    """
    lanes, style = Lanes(batch_size, sharding), _Style.of(task, use_hints, decimals)
    checked_rows(task, lanes)
    width = checks.integer("max_tokens", max_tokens, 1, 2**31 - 2)
    needed = _BYTES_PER_SLOT * style.slots + _BYTES_PER_TOKEN * width
    needed = lanes.per_device * (needed + sample_bytes(task, task.max_steps))
    memory.require(needed, "This batch of tokens", "Use a smaller batch, length or max_tokens")
    return _sample(key, checked_length(task, length, lanes), style=style, lanes=lanes, width=width)


def tokens_needed(
    task: Task,
    share: float | None = None,
    use_hints: bool = False,
    decimals: int = 3,
    *,
    num_samples: int = 1024,
    seed: int = 0,
) -> int:
    """A `max_tokens` that holds about this share of the task's samples, of `num_samples` tried.

    With no share it is a bound that holds every sample. That allows for the widest numbers and the
    longest trajectory, so it is often several times too large.
    """
    style = _Style.of(task, use_hints, decimals)
    if share is None:
        return style.slots
    share, count = checks.real("share", share, 0, 1), checks.integer("num_samples", num_samples, 1)
    size = _SURVEY_BYTES // (_BYTES_PER_SLOT * style.slots + sample_bytes(task, task.max_steps))
    size = min(max(size, 1), count)
    with jax.core.eval_context(), own_transfers():
        keys = (threefry.seed_key(checks.seed(seed), x) for x in range(-(-count // size)))
        rows = (sample_tokens(task, key, size, 1, use_hints, decimals)[0] for key in keys)
        lengths = np.concatenate([np.asarray(tokens.lengths) for tokens in rows])
    return int(np.quantile(lengths[:count], share, method="higher"))


@dataclasses.dataclass(frozen=True)
class _Style:
    task: Task
    use_hints: bool
    decimals: int

    @staticmethod
    def of(task: Task, use_hints: bool, decimals: int) -> "_Style":
        if not isinstance(task, Task):
            raise TypeError(f"task must be a Task from make(), got {type(task).__name__}.")
        places = checks.integer("decimals", decimals, 1, MOST_DECIMALS)
        return _Style(require_dense(task), bool(use_hints), places)

    @property
    def layout(self) -> Layout:
        return layout_of(algorithm_of(self.task), self.use_hints)

    @property
    def slots(self) -> int:
        return _count_slots(self)

    def written(self, key: Array, numbers: Array, length: Any) -> tuple[Any, Feedback]:
        """Each sample's slots, as `Writer` gives them, and its graph."""

        def truncate(field: Array) -> Array:
            return truncated(field, self.decimals) if field.dtype.kind == "f" else field

        layout, task = self.layout, self.task
        batch, sound = altered_samples(setup_of(task), key, numbers, length, truncate)
        printed = {*layout.inputs, *layout.outputs, *layout.trace}

        def on_grid(probe: Any) -> Any:
            """A sum of truncated numbers is off by float32's rounding."""
            if (
                isinstance(probe, DataPoint)
                and probe.name in printed
                and probe.type_ == Type.SCALAR
            ):
                return dataclasses.replace(probe, data=rounded(probe.data, self.decimals))
            return probe

        batch = jax.tree.map(on_grid, batch, is_leaf=lambda x: isinstance(x, DataPoint))
        data = {name: x for name, x in data_of(batch).items() if name in printed}
        for name in printed - data.keys():
            raise ValueError(f"The text shows {name!r}, which the task lacks. Drop pred_as_input.")

        def write(data: Any, length: Array, real: Array | None, sound: Array) -> Any:
            real = jnp.ones(task.num_nodes, bool) if real is None else real
            slots, steps, asked = Writer(layout, data, length, real, self.decimals).written()
            return slots, steps, asked, sound & (length <= task.max_steps)

        axes = {name: int(name in layout.trace) for name in data}
        each = batch.features.lengths, node_mask_of(batch), sound
        return jax.vmap(write, (axes, 0, 0, 0))(data, *each), batch


def require_dense(task: Task) -> Task:
    if task.num_edges:
        raise ValueError("CLRS-Text prints matrices, so it cannot be sparse. Leave sparse out.")
    return task


@functools.lru_cache(256)
def _count_slots(style: _Style) -> int:
    (slots, *_), _ = jax.eval_shape(lambda: _written_one(style=style))
    return slots.shape[-1]


@program()
def _written_one(*, style: _Style) -> tuple[Any, Feedback]:
    return style.written(jnp.zeros(2, jnp.uint32), indices(1), None)


@program()
def _sample(
    key: Array, length: Array | None, *, style: _Style, lanes: Lanes, width: int
) -> tuple[Tokens, Feedback]:
    def local(key: Array, length: Array | None) -> tuple[Tokens, Feedback]:
        texts, batch = style.written(key, lanes.local(), length)
        return jax.vmap(functools.partial(_squeezed, width=width))(*texts), batch

    each = None if length is None else jnp.broadcast_to(length, (lanes.count,))
    return lanes.map(local, (None, 0), (0, BATCH_AXES))(threefry.from_jax_key(key), each)


def _squeezed(slots: Array, steps: Array, asked: Array, sound: Array, width: int) -> Tokens:
    """A sample that cannot be printed gives an empty row, which counts as too long."""
    sound &= ~jnp.any(slots == UNPRINTABLE)
    is_kept = (slots != EMPTY) & sound
    ends = jnp.cumsum(is_kept, dtype=jnp.int32)
    marked = slots.astype(jnp.int32) | (steps - NO_STEP) << _STEP_SHIFT
    row = (
        jnp.zeros(width, jnp.int32).at[jnp.where(is_kept, ends - 1, width)].set(marked, mode="drop")
    )
    ids = row % 2**_STEP_SHIFT
    length, asked = (jnp.where(sound, x, max(width, len(slots)) + 1) for x in (ends[-1], asked))
    in_answer = (indices(width) >= asked) & (ids != PAD)
    return Tokens(ids, in_answer, (row >> _STEP_SHIFT) + NO_STEP, length, asked)


@batch_program
def _questions(tokens: Tokens) -> Tokens:
    answer, asked = tokens.loss_mask, tokens.question_lengths
    ids, step = jnp.where(answer, PAD, tokens.ids), jnp.where(answer, NO_STEP, tokens.step)
    return Tokens(ids, jnp.zeros_like(answer), step, asked, asked)
