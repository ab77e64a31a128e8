"""Several samples to a row of tokens."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import PartitionSpec

from clrs_data._batches import batch_program, split_as
from clrs_data.clrs_text._tokens._rows import Tokens
from clrs_data.clrs_text._tokens._vocabulary import PAD
from clrs_data.clrs_text._tokens._writer import NO_STEP
from clrs_data.samplers.ops import indices, varying_like
from clrs_data.samplers.runtime import checks, memory

_BYTES_PER_TOKEN = 21
_NO_SAMPLE = -1


class Packed(NamedTuple):
    """Rows of whole samples. The first six fields are `[rows, max_tokens]`.

    Attributes:
      ids: As in `Tokens`.
      loss_mask: As in `Tokens`. It is false on each `START`, so no sample predicts the next.
      step: As in `Tokens`.
      segments: Each sample's number in its row, from 1, and 0 on padding. Attend within these.
      positions: Each token's place in its sample, from 0.
      samples: The sample of the batch that each token is from, or -1. Those of the carry that was
        passed in are numbered after the batch's.
      left_out: How many samples, of the batch and of that carry, are in no row.
      too_long: How many of those can be in none, since they were cut or are longer than a row.
      carry: The samples that are next in turn, for the next call. Its spare rows have length 0.
    """

    ids: Array
    loss_mask: Array
    step: Array
    segments: Array
    positions: Array
    samples: Array
    left_out: Array
    too_long: Array
    carry: Tokens


class _Places(NamedTuple):
    """Where each sample goes, as arrays `[samples]`."""

    starts: Array  # In all the rows laid end to end. It is past their end for a sample in none.
    segments: Array


def pack_tokens(tokens: Tokens, rows: int, max_tokens: int, carry: Tokens | None = None) -> Packed:
    """Fills rows with whole samples, in turn, until one finds no room. It is pure.

    The sample that finds no room is likely to be a long one. So pass each result's `carry` to the
    next call, where that sample goes first. The rows then have the mix of lengths that was drawn.
    Samples for which the carry has no room are dropped by their place, whatever their length.

    Rows are split over a mesh with explicit axes as the tokens are, so they must divide over its
    devices. On an automatic mesh they are replicated. To pack on each device with no communication,
    call it inside `shard_map`, and pass in a carry that is split as the tokens are.

    Args:
      tokens: A batch from `sample_tokens`. Draw somewhat more samples than will fit. Eight rows of
        twice the longest sample then have under a tenth of padding on average.
      rows: How many rows to fill.
      max_tokens: The length of those rows.
      carry: That of the last call, or `Tokens.empty` to begin a loop of fixed shapes. The new carry
        has its shape, or else that of `tokens`.
    """
    if not isinstance(tokens, Tokens) or tokens.ids.ndim != 2:
        raise TypeError("tokens must be one batch from sample_tokens, without its graphs.")
    if carry is not None:
        if not isinstance(carry, Tokens):
            raise TypeError(f"carry must be the last result's carry, got {type(carry).__name__}.")
        if carry.ids.shape[1:] != tokens.ids.shape[1:]:
            raise ValueError(
                f"carry has shape {list(carry.ids.shape)}, and its rows must be as long as those "
                f"of tokens. Begin with Tokens.empty(count, {tokens.ids.shape[1]})."
            )
    rows = checks.integer("rows", rows, 1)
    width = checks.integer("max_tokens", max_tokens, 1)
    checks.integer("rows times max_tokens", rows * width, 1, 2**30)
    memory.require(_BYTES_PER_TOKEN * rows * width, "Packing", "Use fewer or shorter rows")
    return _pack_on_mesh(tokens, carry, rows=rows, width=width)


@batch_program
def _pack_on_mesh(tokens: Tokens, carry: Tokens | None, *, rows: int, width: int) -> Packed:
    """Splits the rows as the tokens are split, and the new carry as the old one is."""
    by_row = jax.typeof(tokens.lengths).sharding.spec
    carry_like = tokens if carry is None else carry
    specs = dict.fromkeys(Packed._fields, by_row)
    specs["left_out"] = PartitionSpec()
    specs["too_long"] = PartitionSpec()
    specs["carry"] = jax.typeof(carry_like.lengths).sharding.spec

    def pack(tokens: Tokens, carry: Tokens | None) -> Packed:
        return _pack(tokens, carry, rows, width)

    return split_as(Packed(**specs), pack)(tokens, carry)  # type: ignore[arg-type]


def _pack(tokens: Tokens, carry: Tokens | None, rows: int, width: int) -> Packed:
    batch_size, given_width = tokens.ids.shape
    if carry is None:
        queue = tokens
        carry_size = batch_size
    else:
        queue = jax.tree.map(lambda old, new: jnp.concatenate([old, new]), carry, tokens)
        carry_size = len(carry.ids)
    count = len(queue.ids)

    is_too_long = queue.lengths > min(given_width, width)
    lengths = jnp.where(is_too_long, 0, queue.lengths)  # From here on, length 0 is no sample.
    has_turn = indices(count) < _count_that_fit(lengths, rows, width)
    places = _first_fit(jnp.where(has_turn, lengths, 0), rows, width)
    is_waiting = ~has_turn & (lengths > 0)

    sample, position = _find_samples(places.starts, rows, width)
    is_used = (sample != _NO_SAMPLE) & (position < lengths[sample])
    column = jnp.minimum(position, given_width - 1)
    number = (sample + batch_size) % count  # The batch is last in the queue, and numbered first.
    return Packed(
        ids=jnp.where(is_used, queue.ids[sample, column], PAD),
        loss_mask=is_used & queue.loss_mask[sample, column],
        step=jnp.where(is_used, queue.step[sample, column], NO_STEP),
        segments=jnp.where(is_used, places.segments[sample], 0),
        positions=jnp.where(is_used, position, 0),
        samples=jnp.where(is_used, number, _NO_SAMPLE),
        left_out=jnp.sum(is_waiting | is_too_long, dtype=jnp.int32),
        too_long=jnp.sum(is_too_long, dtype=jnp.int32),
        carry=_take_first(queue, is_waiting, carry_size),
    )


def _count_that_fit(lengths: Array, rows: int, width: int) -> Array:
    """How many of the first samples `_first_fit` places without leaving one out, by bisection.

    Given all the samples, it would leave out the short ones, since it places the longest first.
    """

    def try_more(count: Array, more: Array) -> tuple[Array, None]:
        tried = jnp.where(indices(len(lengths)) < count + more, lengths, 0)
        is_placed = _first_fit(tried, rows, width).starts < rows * width
        all_fit = jnp.all(is_placed | (tried == 0))
        return jnp.where(all_fit, count + more, count), None

    powers_of_two = 1 << indices(len(lengths).bit_length())
    count, _ = lax.scan(try_more, varying_like(lengths, jnp.int32(0)), powers_of_two[::-1])
    return count


def _first_fit(lengths: Array, rows: int, width: int) -> _Places:
    """Places the samples longest first, each in the first row that has room."""

    def place(filled: tuple[Array, Array], length: Array) -> tuple[tuple[Array, Array], _Places]:
        tokens_in_row, samples_in_row = filled
        has_room = (tokens_in_row + length <= width) & (length > 0)
        row = jnp.argmax(has_room).astype(jnp.int32)
        start = jnp.where(has_room[row], row * width + tokens_in_row[row], rows * width)
        takes_it = has_room & (indices(rows) == row)
        tokens_in_row += jnp.where(takes_it, length, 0)
        samples_in_row += takes_it
        return (tokens_in_row, samples_in_row), _Places(start, samples_in_row[row])

    order = jnp.argsort(-lengths, stable=True)
    zeros = jnp.zeros(rows, jnp.int32)
    _, places = lax.scan(place, varying_like(lengths, (zeros, zeros)), lengths[order])
    rank = jnp.zeros_like(order, jnp.int32).at[order].set(indices(len(order)))
    return _Places(places.starts[rank], places.segments[rank])


def _find_samples(starts: Array, rows: int, width: int) -> tuple[Array, Array]:
    """For each token `[rows, width]`, the last sample to start in its row, and how far back."""
    starting_here = jnp.full(rows * width, _NO_SAMPLE, jnp.int32)
    starting_here = starting_here.at[starts].set(indices(len(starts)), mode="drop")
    starting_here = starting_here.reshape(rows, width)
    column = indices(width)[None]
    last_start = lax.cummax(jnp.where(starting_here != _NO_SAMPLE, column, 0), axis=1)
    return jnp.take_along_axis(starting_here, last_start, axis=1), column - last_start


def _take_first(tokens: Tokens, is_wanted: Array, count: int) -> Tokens:
    """The first `count` of the wanted samples, with empty rows after them if there are fewer."""
    first = jnp.argsort(~is_wanted, stable=True)[:count]

    def take(values: Array, empty: Array) -> Array:
        is_kept = jnp.expand_dims(is_wanted[first], range(1, values.ndim))
        return jnp.where(is_kept, values[first], empty)

    return jax.tree.map(take, tokens, Tokens.empty(count, tokens.ids.shape[1]))
