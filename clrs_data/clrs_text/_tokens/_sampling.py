"""CLRS-Text as batches of tokens, made on the device."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import NamedSharding
from jax.typing import ArrayLike

from clrs_data._batches import Batch, batch_program
from clrs_data.clrs_text._printing import TextForm, data_of, text_form_of
from clrs_data.clrs_text._tokens._decimals import MOST_DECIMALS, round_to, truncate
from clrs_data.clrs_text._tokens._rows import BYTES_PER_TOKEN, NEVER_FITS, Tokens, write_row
from clrs_data.clrs_text._tokens._writer import Writer
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, memory, program, to_host
from clrs_data.samplers.sources import (
    BATCH_AXES,
    Task,
    Truncation,
    algorithm_of,
    checked_length,
    checked_rows,
    require_preconditions_hold,
    require_task,
    sample_bytes,
    setup_of,
    surveyed_quantile,
    truncated_samples,
)
from clrs_data.specs import AnyArray, DataPoint, Feedback, Type

Result = TypeVar("Result")

_BYTES_PER_SLOT = 16


def sample_tokens(
    task: Task,
    key: Array,
    batch_size: int,
    max_tokens: int | None = None,
    use_hints: bool = False,
    decimals: int = 3,
    *,
    sharding: NamedSharding | None = None,
    length: ArrayLike | None = None,
) -> tuple[Tokens, Feedback]:
    """A batch as text and as graphs. It is pure, and sample `i` depends on the key and `i` alone.

    The problems are those of `task.sample`, truncated before they are solved. Decoded, a row is
    `format_clrs_example` of its sample. It works under `jit` and `vmap`, and mixed sizes compile
    once.

    Truncation keeps every edge, and a problem that it spoils is drawn again. Problems are solved in
    float32, so where two sums agree to seven digits, the answer may differ from float64's. A
    computed scalar that is printed, such as a flow, is rounded to `decimals` in the graphs too.

    `preconditions` are NumPy functions, which cannot run under `jit`. So your own algorithm with
    float inputs and preconditions is refused, unless the class that has the preconditions defines
    `is_degenerate(self, problem)`. A task with your own algorithm or distribution is also refused
    if truncation breaks a precondition in one of 256 trial problems.

    Args:
      task: Any that is not sparse.
      key: A JAX key.
      batch_size: `B`.
      max_tokens: The length of the rows. A longer sample is cut. By default it is the bound of
        `tokens_needed`, which holds every sample.
      use_hints: Whether answers show the steps. The graphs have their hints either way.
      decimals: How many floats keep, from 1 to 4. A number also keeps at most six digits, or its
        whole part, since float32 holds no more.
      sharding: As in `Task.sample`.
      length: As in `Task.sample`.

    Raises:
      ValueError: Outside `jit`, if a sample cannot be printed. Such a sample has a number of 2**24
        or more, NaN or infinity, or a permutation's hint that is no list, or it was stopped or
        stayed degenerate. Inside `jit`, its row is empty and its length is 2**30.

    Examples:
      >>> tokens, _ = cd.clrs_text.sample_tokens(cd.make("minimum", 2), jax.random.key(0), 1, 64)
      >>> cd.clrs_text.decode(tokens.ids[0]).splitlines()[::2]
      ['minimum:', 'min:', '']
    """
    lanes = Lanes(batch_size, sharding)
    text = _checked_text_task(task, use_hints, decimals)
    if max_tokens is None:
        max_tokens = min(_most_tokens(text), NEVER_FITS - 1)
    max_tokens = checks.integer("max_tokens", max_tokens, 1, NEVER_FITS - 1)
    needed = lanes.per_device * (_bytes_per_sample(text) + BYTES_PER_TOKEN * max_tokens)
    memory.require(needed, "This batch of tokens", "Use a smaller batch, length or max_tokens")
    checked_rows(task, lanes)
    _require_preconditions_hold(task, text.decimals)

    lengths = checked_length(task, length, lanes)
    tokens, batch = _sample(key, lengths, text=text, lanes=lanes, max_tokens=max_tokens)
    if not isinstance(tokens.lengths, jax.core.Tracer):
        _require_printed(task, tokens)
    return tokens, batch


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

    Raises:
      ValueError: If one of the samples that it tries cannot be printed.
    """
    text = _checked_text_task(task, use_hints, decimals)
    if share is None:
        return _most_tokens(text)

    def count_tokens(key: Array, count: int) -> Array:
        tokens, _ = sample_tokens(task, key, count, 1, use_hints, decimals)
        return tokens.lengths

    return surveyed_quantile(
        count_tokens,
        share,
        num_samples=num_samples,
        seed=seed,
        sample_bytes=_bytes_per_sample(text),
    )


def require_dense(task: Task) -> Task:
    """Returns the task, unless it is sparse."""
    if task.num_edges:
        raise ValueError("CLRS-Text prints matrices, so it cannot be sparse. Leave sparse out.")
    return task


@dataclasses.dataclass(frozen=True)
class _TextTask:
    """A task with the options of its text. It is the static argument of the programs below."""

    task: Task
    use_hints: bool
    decimals: int

    @property
    def form(self) -> TextForm:
        return text_form_of(algorithm_of(self.task), self.use_hints)

    @property
    def printed_probes(self) -> list[str]:
        return [*self.form.inputs, *self.form.outputs, *self.form.trace]


class _SlotCounts(NamedTuple):
    """The most characters that each part of a text can have."""

    question: int
    middle_step: int
    ending: int


def _checked_text_task(task: Task, use_hints: bool, decimals: int) -> _TextTask:
    require_task(task)
    return _TextTask(
        require_dense(task),
        checks.flag("use_hints", use_hints),
        checks.integer("decimals", decimals, 1, MOST_DECIMALS),
    )


@functools.cache
def _truncation(decimals: int) -> Truncation:
    smallest = float(np.float32(10.0**-decimals))  # Under x64 too, it is a float32's value.
    return Truncation(functools.partial(truncate, decimals=decimals), smallest)


@functools.lru_cache(256)
def _require_preconditions_hold(task: Task, decimals: int) -> None:
    """The check draws problems, so it is made once for each task."""
    require_preconditions_hold(setup_of(task), _truncation(decimals))


def _require_printed(task: Task, tokens: Tokens) -> None:
    count = to_host(_count_unprintable(tokens.lengths))
    if count:
        raise ValueError(
            f"{count} of {len(tokens.lengths)} samples of {task!r} cannot be printed. Such a one "
            "has a number of 2**24 or more, a NaN, a permutation's hint that is no list, or a "
            "problem that was stopped or stayed degenerate. Scale the numbers down, leave the "
            "hints out, or keep more decimals."
        )


@batch_program
def _count_unprintable(lengths: Array) -> Array:
    return jnp.sum(lengths == NEVER_FITS)


def _bytes_per_sample(text: _TextTask) -> int:
    """The memory that one sample's graph and slots take, apart from its row of tokens."""
    return sample_bytes(text.task, text.task.max_steps) + _BYTES_PER_SLOT * sum(_count_slots(text))


def _most_tokens(text: _TextTask) -> int:
    """A bound on the tokens of any sample."""
    slots = _count_slots(text)
    middle_steps = max(text.task.max_steps - 2, 0)  # All but the first step and the last.
    return slots.question + slots.middle_step * middle_steps + slots.ending


@functools.lru_cache(256)
def _count_slots(text: _TextTask) -> _SlotCounts:
    shapes = jax.eval_shape(lambda: _slots_of_one_sample(text=text))
    return _SlotCounts(*(part.shape[-1] for part in shapes))


@program()
def _slots_of_one_sample(*, text: _TextTask) -> list[Array]:
    """The slots of a question, of a middle step and of an ending. Only their shapes are used."""

    def slots_of(writer: Writer) -> list[Array]:
        middle = writer.middle(jnp.int32(1)).slots if writer.form.trace else jnp.zeros(0)
        return [writer.question().slots, middle, writer.ending().slots]

    batch = _solve(text, jnp.zeros(2, jnp.uint32), indices(1), None)
    return _map_writers(slots_of, text, batch)


@program()
def _sample(
    key: Array, length: Array | None, *, text: _TextTask, lanes: Lanes, max_tokens: int
) -> tuple[Tokens, Feedback]:
    max_steps = text.task.max_steps

    def on_one_device(key: Array, length: Array | None) -> tuple[Tokens, Feedback]:
        batch = _solve(text, key, lanes.local(), length)
        longest = jnp.minimum(batch.lengths.max(), max_steps)
        write = functools.partial(
            write_row, max_tokens=max_tokens, max_steps=max_steps, longest=longest
        )
        return _map_writers(write, text, batch), batch.feedback

    lengths = None if length is None else jnp.broadcast_to(length, (lanes.count,))
    on_all_devices = lanes.map(on_one_device, (None, 0), (0, BATCH_AXES))
    return on_all_devices(threefry.from_jax_key(key), lengths)


def _solve(text: _TextTask, key: Array, numbers: Array, length: Array | None) -> Batch:
    """The graphs of the samples with these numbers, whose scalars are those that the text shows."""
    setup = setup_of(text.task)
    batch = Batch.of(truncated_samples(setup, key, numbers, length, _truncation(text.decimals)))
    printed = text.printed_probes

    def without_rounding_errors(probe: DataPoint, axes: tuple[str, ...]) -> AnyArray:
        """A float32 sum of truncated numbers misses their true sum, which has as few decimals."""
        if probe.type_ != Type.SCALAR or probe.name not in printed:
            return probe.data
        rounded = round_to(jnp.asarray(probe.data), text.decimals)
        return jnp.where((rounded == 0) & (probe.data != 0), 0, rounded)  # Not -0.0.

    return batch.map(without_rounding_errors)


def _map_writers(function: Callable[[Writer], Result], text: _TextTask, batch: Batch) -> Result:
    """Maps a function of one sample's `Writer` over a batch."""
    form = text.form
    data = data_of(batch.feedback)
    missing = [name for name in text.printed_probes if name not in data]
    if missing:
        raise ValueError(
            f"The text shows {missing[0]!r}, which the task lacks. Drop pred_as_input."
        )

    def on_one_sample(data: dict[str, Array], length: Array, real_nodes: Array | None) -> Result:
        if real_nodes is None:
            real_nodes = jnp.ones(text.task.num_nodes, bool)
        return function(Writer(form, data, length, real_nodes, text.decimals))

    shown = {name: data[name] for name in text.printed_probes}
    lane_axes = {name: 1 if name in form.trace else 0 for name in shown}
    on_each_sample: Callable[..., Result] = jax.vmap(on_one_sample, (lane_axes, 0, 0))
    return on_each_sample(shown, batch.lengths, batch.real_nodes)
