"""Rows of tokens, which come of closing the gaps between a sample's slots."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data._batches import batch_program
from clrs_data.clrs_text._tokens._vocabulary import PAD
from clrs_data.clrs_text._tokens._writer import EMPTY, NO_STEP, UNPRINTABLE, Text, Writer
from clrs_data.samplers.ops import indices
from clrs_data.samplers.runtime import checks, memory

NEVER_FITS = 2**30  # The length of a sample that cannot be printed.
BYTES_PER_TOKEN = 13
_STEP_SHIFT = 8  # A token and its step move to their place as one int32, the token in the low bits.
_COUNT_BLOCK = 32


class Tokens(NamedTuple):
    """A row for each sample: `START`, the question, the answer, `END`, and then `PAD`.

    Attributes:
      ids: Int32 `[B, max_tokens]`.
      loss_mask: Booleans, true on the answer and its `END`. Predict these from those before them.
      step: The row of hints that a token prints, with the separator before it, or -1. The final
        answer counts as the last row.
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
        return _without_answers(self)

    @classmethod
    def empty(cls, count: int, max_tokens: int) -> Self:
        """`count` rows of length 0, as the first `carry` of `pack_tokens`."""
        count = checks.integer("count", count, 1)
        max_tokens = checks.integer("max_tokens", max_tokens, 1)
        memory.require(
            BYTES_PER_TOKEN * count * max_tokens, "These rows", "Use fewer or shorter ones"
        )
        return cls(
            ids=jnp.full((count, max_tokens), PAD, jnp.int32),
            loss_mask=jnp.zeros((count, max_tokens), bool),
            step=jnp.full((count, max_tokens), NO_STEP, jnp.int32),
            lengths=jnp.zeros(count, jnp.int32),
            question_lengths=jnp.zeros(count, jnp.int32),
        )


class _Row(NamedTuple):
    """A row that is being written. A cell holds a token and its step."""

    cells: Array
    length: Array
    is_printable: Array


def write_row(writer: Writer, max_tokens: int, max_steps: int, longest: Array) -> Tokens:
    """One sample's tokens, with no batch axis.

    Args:
      writer: The sample's text.
      max_tokens: The width of the row.
      max_steps: The task's. A longer trajectory was stopped, and is not printed.
      longest: The longest trajectory of the batch. All samples loop over that many steps, since a
        loop whose count varies under `vmap` would select between whole rows at each step.
    """
    row = _Row(jnp.zeros(max_tokens, jnp.int32), jnp.int32(0), writer.length <= max_steps)
    row = _append(row, writer.question())
    question_length = row.length
    if writer.form.trace:
        with jax.named_scope("rows"):
            row = lax.fori_loop(1, longest - 1, lambda i, row: _append(row, writer.middle(i)), row)
    row = _append(row, writer.ending())

    cells = jnp.where(row.is_printable, row.cells, PAD)
    length = jnp.where(row.is_printable, row.length, NEVER_FITS)
    question_length = jnp.where(row.is_printable, question_length, NEVER_FITS)
    place = indices(max_tokens)
    return Tokens(
        ids=cells % 2**_STEP_SHIFT,
        loss_mask=(place >= question_length) & (place < length),
        step=(cells >> _STEP_SHIFT) + NO_STEP,
        lengths=length,
        question_lengths=question_length,
    )


def _append(row: _Row, text: Text) -> _Row:
    """The row with a text's characters after its own. Those past its end are counted, not kept."""
    is_character = text.slots != EMPTY
    counts = _running_count(is_character)
    places = jnp.where(is_character, row.length + counts - 1, len(row.cells))
    new_cells = text.slots.astype(jnp.int32) | (text.steps - NO_STEP) << _STEP_SHIFT
    return _Row(
        cells=row.cells.at[places].set(new_cells, mode="drop", wrap_negative_indices=False),
        length=row.length + counts[-1],
        is_printable=row.is_printable & jnp.all(text.slots != UNPRINTABLE),
    )


def _running_count(flags: Array) -> Array:
    """The cumulative sum of booleans. On a CPU, `cumsum` would take most of a row's time.

    Within a block it is a product with a triangle of ones, which is exact for such small counts.
    """
    padded = jnp.pad(flags, (0, -len(flags) % _COUNT_BLOCK))
    blocks = padded.reshape(-1, _COUNT_BLOCK).astype(jnp.float32)
    within_block = (blocks @ np.tri(_COUNT_BLOCK, dtype=np.float32).T).astype(jnp.int32)
    totals = within_block[:, -1]
    before_block = jnp.cumsum(totals, dtype=jnp.int32) - totals
    return (within_block + before_block[:, None]).ravel()[: len(flags)]


@batch_program
def _without_answers(tokens: Tokens) -> Tokens:
    in_answer = tokens.loss_mask
    return Tokens(
        ids=jnp.where(in_answer, PAD, tokens.ids),
        loss_mask=jnp.zeros_like(in_answer),
        step=jnp.where(in_answer, NO_STEP, tokens.step),
        lengths=tokens.question_lengths,
        question_lengths=tokens.question_lengths,
    )
