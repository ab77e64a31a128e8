"""Closes the gaps between a sample's slots, which gives its row of tokens."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.clrs_text._tokens._slots import EMPTY, NO_STEP, UNPRINTABLE, Text, Writer
from clrs_data.clrs_text._tokens._vocabulary import PAD
from clrs_data.samplers.ops import indices

NEVER_FITS = 2**30  # The length of a sample that cannot be printed.
_STEP_SHIFT = 8  # A token and its step move to their place as one int32.
_BLOCK = 32


class _Row(NamedTuple):
    cells: Array
    length: Array
    is_sound: Array

    def extended(self, text: Text) -> "_Row":
        is_kept = text.slots != EMPTY
        counts = _running_count(is_kept)
        places = jnp.where(is_kept, self.length + counts - 1, len(self.cells))
        marked = text.slots.astype(jnp.int32) | (text.steps - NO_STEP) << _STEP_SHIFT
        cells = self.cells.at[places].set(marked, mode="drop", wrap_negative_indices=False)
        is_sound = self.is_sound & jnp.all(text.slots != UNPRINTABLE)
        return _Row(cells, self.length + counts[-1], is_sound)


def row_of(writer: Writer, is_sound: Array, width: int, longest: Array) -> tuple[Array, ...]:
    """The fields of `Tokens`. All of a batch loop to its `longest`, so `vmap` selects no row."""
    row = _Row(jnp.zeros(width, jnp.int32), jnp.int32(0), is_sound).extended(writer.question())
    asked = row.length
    if writer.layout.trace:
        with jax.named_scope("rows"):
            row = lax.fori_loop(1, longest - 1, lambda i, row: row.extended(writer.middle(i)), row)
    cells, length, is_sound = row.extended(writer.ending())
    cells = jnp.where(is_sound, cells, PAD)
    length, asked = (jnp.where(is_sound, x, NEVER_FITS) for x in (length, asked))
    in_answer = (indices(width) >= asked) & (indices(width) < length)
    return cells % 2**_STEP_SHIFT, in_answer, (cells >> _STEP_SHIFT) + NO_STEP, length, asked


def _running_count(flags: Array) -> Array:
    """As `cumsum`, which on a CPU would take most of the time. The product is exact."""
    blocks = jnp.pad(flags, (0, -len(flags) % _BLOCK)).reshape(-1, _BLOCK).astype(jnp.float32)
    within = (blocks @ np.tri(_BLOCK, dtype=np.float32).T).astype(jnp.int32)
    before = jnp.cumsum(within[:, -1], dtype=jnp.int32) - within[:, -1]
    return (within + before[:, None]).ravel()[: len(flags)]
