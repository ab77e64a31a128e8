"""Several samples to a row of tokens."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import PartitionSpec

from clrs_data._batches import batch_program, split_as
from clrs_data.clrs_text._tokens._sampling import Tokens
from clrs_data.clrs_text._tokens._slots import NO_STEP
from clrs_data.clrs_text._tokens._vocabulary import PAD
from clrs_data.samplers.ops import indices, varying_like
from clrs_data.samplers.runtime import checks, memory

_BYTES_PER_TOKEN = 21


class Packed(NamedTuple):
    """Rows of whole samples. All but `left_out` are `[rows, max_tokens]`.

    Attributes:
      ids: As in `Tokens`.
      loss_mask: Likewise. It is false on each `START`, so no sample predicts the next.
      step: Likewise.
      segments: Each sample's number in its row, from 1, and 0 on padding. Attend within these.
      positions: Each token's place in its sample, from 0.
      samples: The sample of the batch that each token is from, or -1.
      left_out: How many of the batch's samples are in no row.
    """

    ids: Array
    loss_mask: Array
    step: Array
    segments: Array
    positions: Array
    samples: Array
    left_out: Array


def pack_tokens(tokens: Tokens, rows: int, max_tokens: int) -> Packed:
    """Fills rows with the batch's first samples, as many as they have room for. It is pure.

    Draw somewhat more samples than will fit. Those that are left over are chosen by their place in
    the batch, and not by their length, so the mix of lengths stays. A sample that was cut, or is
    longer than a row, is always left out.
    """
    if not isinstance(tokens, Tokens) or tokens.ids.ndim != 2:
        raise TypeError("tokens must be one batch from sample_tokens, without its graphs.")
    rows, width = checks.integer("rows", rows, 1), checks.integer("max_tokens", max_tokens, 1)
    checks.integer("rows times max_tokens", rows * width, 1, 2**30)
    memory.require(_BYTES_PER_TOKEN * rows * width, "Packing", "Use fewer or shorter rows")
    return _pack(tokens, rows=rows, width=width)


@batch_program
def _pack(tokens: Tokens, *, rows: int, width: int) -> Packed:
    by_row = jax.typeof(tokens.lengths).sharding.spec
    specs = Packed(*[by_row] * 6, left_out=PartitionSpec())  # type: ignore[arg-type, misc]
    return split_as(specs, lambda x: _packed(x, rows, width))(tokens)  # type: ignore[arg-type]


def _packed(tokens: Tokens, rows: int, width: int) -> Packed:
    count, given = tokens.ids.shape
    lengths = jnp.where(tokens.lengths <= min(given, width), tokens.lengths, 0)
    lengths = _first_that_fit(lengths, rows, width)
    starts, segments = _first_fit(lengths, rows, width)

    begins = jnp.full(rows * width, -1, jnp.int32).at[starts].set(indices(count), mode="drop")
    begins, place = begins.reshape(rows, width), indices(width)[None]
    begun = lax.cummax(jnp.where(begins >= 0, place, 0), axis=1)
    sample, position = jnp.take_along_axis(begins, begun, 1), place - begun
    is_used = (sample >= 0) & (position < lengths[sample])
    own = (x[sample, jnp.minimum(position, given - 1)] for x in tokens[:3])
    filled = zip(
        (*own, segments[sample], position, sample), (PAD, False, NO_STEP, 0, 0, -1), strict=True
    )
    left_out = jnp.sum(starts == rows * width, dtype=jnp.int32)
    return Packed(*(jnp.where(is_used, x, blank) for x, blank in filled), left_out)  # type: ignore[call-arg]


def _first_that_fit(lengths: Array, rows: int, width: int) -> Array:
    """Zeroes the lengths from some place on, found by bisection, so that all the rest are placed.

    Placing is longest first, so whatever it had to drop would be the short ones.
    """

    def first(count: Array) -> Array:
        return jnp.where(indices(len(lengths)) < count, lengths, 0)

    def extended(count: Array, more: Array) -> tuple[Array, None]:
        tried = first(count + more)
        is_placed = _first_fit(tried, rows, width)[0] < rows * width
        return count + more * jnp.all(is_placed | (tried == 0)), None

    halvings = 1 << indices(len(lengths).bit_length())[::-1]
    return first(lax.scan(extended, varying_like(lengths, jnp.int32(0)), halvings)[0])


def _first_fit(lengths: Array, rows: int, width: int) -> tuple[Array, Array]:
    """Longest first, each into the first row with room: where it starts, and its segment."""

    def place(held: tuple[Array, Array], length: Array) -> tuple[tuple[Array, Array], tuple]:
        used, segments = held
        has_room = (used + length <= width) & (length > 0)
        row = jnp.argmax(has_room).astype(jnp.int32)
        start = jnp.where(has_room[row], row * width + used[row], rows * width)
        is_taken = has_room & (indices(rows) == row)
        return (used + is_taken * length, segments + is_taken), (start, segments[row] + 1)

    order, empty = jnp.argsort(-lengths, stable=True), jnp.zeros(rows, jnp.int32)
    _, (starts, segments) = lax.scan(place, varying_like(lengths, (empty, empty)), lengths[order])
    unsorted = jnp.zeros_like(order, jnp.int32).at[order].set(indices(len(order)))
    return starts[unsorted], segments[unsorted]
