"""CLRS-Text as batches of tokens, made on the device."""

import dataclasses
import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import NamedSharding

from clrs_data._batches import batch_program
from clrs_data.clrs_text._printing import TextForm, data_of, text_form_of
from clrs_data.clrs_text._tokens._decimals import MOST_DECIMALS, rounded, truncated
from clrs_data.clrs_text._tokens._rows import NEVER_FITS, row_of
from clrs_data.clrs_text._tokens._slots import NO_STEP, Writer
from clrs_data.clrs_text._tokens._vocabulary import PAD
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
    width = checks.integer("max_tokens", max_tokens, 1, NEVER_FITS - 1)
    needed = lanes.per_device * (style.sample_bytes + _BYTES_PER_TOKEN * width)
    memory.require(needed, "This batch of tokens", "Use a smaller batch, length or max_tokens")
    checked_rows(task, lanes)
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
        return style.most_tokens
    share, count = checks.real("share", share, 0, 1), checks.integer("num_samples", num_samples, 1)
    size = min(max(_SURVEY_BYTES // style.sample_bytes, 1), count)
    with jax.core.eval_context(), own_transfers():
        keys = (threefry.seed_key(checks.seed(seed), x) for x in range(-(-count // size)))
        rows = (sample_tokens(task, key, size, 1, use_hints, decimals)[0] for key in keys)
        lengths = np.concatenate([np.asarray(tokens.lengths) for tokens in rows])
    printed = lengths[:count][lengths[:count] != NEVER_FITS]
    if not len(printed):
        raise ValueError(
            f"No sample of {task!r} can be printed. See the manual's limits on numbers."
        )
    if len(printed) < 0.99 * count:
        empty = f"{count - len(printed)} of {count} samples cannot be printed, and have empty rows."
        warnings.warn(f"{empty} See the manual's limits on numbers.", stacklevel=2)
    return int(np.quantile(printed, share, method="higher"))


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
        return _Style(require_dense(task), checks.flag("use_hints", use_hints), places)

    @property
    def layout(self) -> TextForm:
        return text_form_of(algorithm_of(self.task), self.use_hints)

    @property
    def printed(self) -> list[str]:
        return [*self.layout.inputs, *self.layout.outputs, *self.layout.trace]

    @property
    def most_tokens(self) -> int:
        question, middle, ending = _count_slots(self)
        return question + middle * max(self.task.max_steps - 2, 0) + ending

    @property
    def sample_bytes(self) -> int:
        graph = sample_bytes(self.task, self.task.max_steps)
        return graph + _BYTES_PER_SLOT * sum(_count_slots(self))

    def solved(self, key: Array, numbers: Array, length: Any) -> tuple[Feedback, Array]:
        def truncate(field: Array) -> Array:
            return truncated(field, self.decimals) if field.dtype.kind == "f" else field

        def on_grid(probe: Any) -> Any:
            """A sum of truncated numbers is off by float32's rounding."""
            is_scalar = isinstance(probe, DataPoint) and probe.type_ == Type.SCALAR
            if is_scalar and probe.name in self.printed:
                return dataclasses.replace(probe, data=rounded(probe.data, self.decimals))
            return probe

        batch, is_sound = altered_samples(setup_of(self.task), key, numbers, length, truncate)
        batch = jax.tree.map(on_grid, batch, is_leaf=lambda x: isinstance(x, DataPoint))
        return batch, is_sound & (batch.features.lengths <= self.task.max_steps)

    def for_each(
        self, function: Callable[[Writer, Array], Any], batch: Feedback, sound: Any
    ) -> Any:
        """Maps a function of a sample's writer, and of whether it is sound."""
        layout, data, real = self.layout, data_of(batch), node_mask_of(batch)
        for name in set(self.printed) - data.keys():
            raise ValueError(f"The text shows {name!r}, which the task lacks. Drop pred_as_input.")

        def one(data: dict[str, Array], length: Array, real: Array | None, sound: Array) -> Any:
            real = jnp.ones(self.task.num_nodes, bool) if real is None else real
            return function(Writer(layout, data, length, real, self.decimals), sound)

        axes = {name: int(name in layout.trace) for name in self.printed}
        shown = {name: data[name] for name in axes}
        return jax.vmap(one, (axes, 0, 0, 0))(shown, batch.features.lengths, real, sound)


def require_dense(task: Task) -> Task:
    if task.num_edges:
        raise ValueError("CLRS-Text prints matrices, so it cannot be sparse. Leave sparse out.")
    return task


@functools.lru_cache(256)
def _count_slots(style: _Style) -> list[int]:
    return [text.shape[-1] for text in jax.eval_shape(lambda: _first_slots(style=style))]


@program()
def _first_slots(*, style: _Style) -> list[Array]:
    def parts(writer: Writer, _: Array) -> list[Array]:
        middle = writer.middle(jnp.int32(1)).slots if writer.layout.trace else jnp.zeros(0)
        return [writer.question().slots, middle, writer.ending().slots]

    return style.for_each(parts, *style.solved(jnp.zeros(2, jnp.uint32), indices(1), None))


@program()
def _sample(
    key: Array, length: Array | None, *, style: _Style, lanes: Lanes, width: int
) -> tuple[Tokens, Feedback]:
    def local(key: Array, length: Array | None) -> tuple[Tokens, Feedback]:
        batch, is_sound = style.solved(key, lanes.local(), length)
        longest = jnp.minimum(batch.features.lengths.max(), style.task.max_steps)
        write = functools.partial(row_of, width=width, longest=longest)
        return Tokens(*style.for_each(write, batch, is_sound)), batch

    each = None if length is None else jnp.broadcast_to(length, (lanes.count,))
    return lanes.map(local, (None, 0), (0, BATCH_AXES))(threefry.from_jax_key(key), each)


@batch_program
def _questions(tokens: Tokens) -> Tokens:
    answer, asked = tokens.loss_mask, tokens.question_lengths
    ids, step = jnp.where(answer, PAD, tokens.ids), jnp.where(answer, NO_STEP, tokens.step)
    return Tokens(ids, jnp.zeros_like(answer), step, asked, asked)
