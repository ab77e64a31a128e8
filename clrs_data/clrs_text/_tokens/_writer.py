"""One sample's text in JAX. Each character that could be printed has a slot, which may stay empty.

Slots are uint8 arrays whose last axis runs along the text. Any axes before it are for the entries
of a list or a matrix. `_rows.py` then closes the gaps.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import in_list_order
from clrs_data.clrs_text._printing import BAR, COMMA, SPACE, Piece, Steps, Template, TextForm, Value
from clrs_data.clrs_text._tokens._decimals import LARGEST, digits_of
from clrs_data.clrs_text._tokens._vocabulary import END, PAD, START, VOCABULARY, ids_of
from clrs_data.samplers.ops import indices
from clrs_data.specs import Type

EMPTY = PAD  # A slot that holds no character.
UNPRINTABLE = len(VOCABULARY)  # A slot of a value that has no text, such as NaN.
NO_STEP = -1
_ZERO, _POINT, _MINUS = ids_of("0.-")


class Text(NamedTuple):
    """A stretch of text: its slots, and for each the row of hints that it prints, or `NO_STEP`."""

    slots: Array
    steps: Array


class _Part(NamedTuple):
    """Slots that all belong to one step."""

    slots: Array
    step: Array | int = NO_STEP


@dataclasses.dataclass(frozen=True)
class Writer:
    """Fills in one sample's templates: the question, each middle step, and then the ending.

    Attributes:
      form: The templates.
      data: The values of the probes that they show. Hints have their rows in front.
      length: The number of rows in the sample's trajectory.
      real_nodes: Booleans `[n]` that are false on the padding.
      decimals: How many decimals the floats have.
    """

    form: TextForm
    data: Mapping[str, Array]
    length: Array
    real_nodes: Array
    decimals: int

    def question(self) -> Text:
        """`START` and the question."""
        return _text_of([_Part(_token_slots([START])), *self._fill(self.form.question)])

    def middle(self, row: Array) -> Text:
        """The step of a row after the first. It is empty from the sample's last row on."""
        step = _prefix(COMMA, self._step(row)[None], where=(row > 1)[None])
        (slots,) = _keep(step, where=(row < self.length - 1)[None])
        return _text_of([_Part(slots, row)])

    def ending(self) -> Text:
        """All of the answer that follows the middle steps, and `END`."""
        template: Template = [piece for piece in self.form.answer if piece is not Steps.MIDDLE]
        return _text_of([*self._fill(template), _Part(_token_slots([END]))])

    def _fill(self, template: Template) -> Iterator[_Part]:
        """A template's pieces. From the bar to the last line break, they count as the last row."""
        last_row = self.length - 1
        final_places = range(template.index(BAR), len(template) - 1) if BAR in template else ()
        for place, piece in enumerate(template):
            if isinstance(piece, Steps):
                row = last_row if piece is Steps.LAST else jnp.int32(0)
                yield _Part(self._step(row), row)
            else:
                step = last_row if place in final_places else NO_STEP
                yield _Part(self._piece(piece, self.data), step)

    def _step(self, row: Array) -> Array:
        """The slots of one row of the traced hints."""
        hints = {name: self.data[name][row] for name in self.form.trace}
        return jnp.concatenate([self._piece(piece, hints) for piece in self.form.one_step])

    def _piece(self, piece: Piece, data: Mapping[str, Array]) -> Array:
        """The slots of fixed words, or of a probe: a number, a list, or a list of lists."""
        if isinstance(piece, str):
            return _token_slots(ids_of(piece))
        assert isinstance(piece, Value), "A step holds no other step."
        slots = self._entries(piece, data[piece.name])
        if slots.ndim > 1:
            is_vector = piece.name in self.form.vectors
            is_real = jnp.ones(slots.shape[-2], bool) if is_vector else self.real_nodes
            slots = _bracketed_list(slots, SPACE, is_real)
        if slots.ndim > 1:
            slots = _bracketed_list(slots, COMMA, self.real_nodes)
        return slots

    def _entries(self, value: Value, data: Array) -> Array:
        """The slots `[..., slots]` of each of a probe's numbers."""
        if value.type_ == Type.SCALAR:
            return _float_slots(data, self.decimals, value.whole)
        if value.type_ == Type.SHOULD_BE_PERMUTATION:
            return self._permutation_entries(data)
        if value.type_ == Type.MASK:
            return _integer_slots(data.astype(jnp.int32), 2)
        if value.type_ == Type.POINTER:
            return _integer_slots(data.astype(jnp.int32), len(self.real_nodes))
        is_masked = data.sum(-1) < 0  # The other types are one-hot on their last axis.
        return _integer_slots(jnp.where(is_masked, -1, data.argmax(-1)), data.shape[-1])

    def _permutation_entries(self, predecessors: Array) -> Array:
        """The keys, or else the nodes, in list order. Pointers that form no list have no text."""
        order = in_list_order(predecessors, self.real_nodes)
        keys = self.form.keys
        if keys is None:
            entries = _integer_slots(order, len(self.real_nodes))
        else:
            entries = self._entries(keys, self.data[keys.name])[order]
        is_in_list = predecessors[order] == jnp.concatenate([order[:1], order[:-1]])
        return jnp.where(is_in_list[:, None], entries, UNPRINTABLE)


def _text_of(parts: list[_Part]) -> Text:
    steps = [jnp.full(len(part.slots), part.step, jnp.int32) for part in parts]
    return Text(jnp.concatenate([part.slots for part in parts]), jnp.concatenate(steps))


def _integer_slots(values: Array, count: int) -> Array:
    """The slots of integers from -1 to `count - 1`. The sign takes the first digit's slot."""
    first, *rest = _digit_slots(abs(values), width=max(len(str(count - 1)), 2))
    first = jnp.where(values < 0, _MINUS, first)
    return _stack_slots([first, *rest], is_printable=(values >= -1) & (values < count))


def _float_slots(values: Array, decimals: int, whole: bool) -> Array:
    """The slots of floats as Python prints them, with no zero at the end but that of 1.0."""
    digits = digits_of(values, decimals)
    has_point = (digits.fraction > 0) | (not whole)
    slots = [
        jnp.where(jnp.signbit(values), _MINUS, EMPTY),
        *_digit_slots(digits.whole, width=len(str(LARGEST))),
        jnp.where(has_point, _POINT, EMPTY),
    ]
    for place in reversed(range(decimals)):
        is_first = place == decimals - 1
        is_kept = has_point if is_first else digits.fraction % 10 ** (place + 1) > 0
        slots.append(jnp.where(is_kept, _ZERO + digits.fraction // 10**place % 10, EMPTY))
    return _stack_slots(slots, is_printable=abs(values) < LARGEST)


def _digit_slots(values: Array, width: int) -> list[Array]:
    """A slot for each of `width` digits. Those of leading zeros are empty."""
    slots = []
    for place in reversed(range(width)):
        is_shown = (values >= 10**place) | (place == 0)
        slots.append(jnp.where(is_shown, _ZERO + values // 10**place % 10, EMPTY))
    return slots


def _stack_slots(slots: Sequence[Array], is_printable: Array) -> Array:
    marked = [jnp.where(is_printable, slot, UNPRINTABLE).astype(jnp.uint8) for slot in slots]
    return jnp.stack(marked, -1)


def _token_slots(ids: list[int]) -> Array:
    return jnp.asarray(np.array(ids, np.uint8))


def _bracketed_list(entries: Array, separator: str, is_real: Array) -> Array:
    """Entries `[..., k, slots]` as one text `[..., slots]`: the real ones, in brackets."""
    separated = _prefix(separator, entries, where=indices(len(is_real)) > 0)
    inside = _keep(separated, where=is_real).reshape(*entries.shape[:-2], -1)
    return _concatenate(_token_slots(ids_of("[")), inside, _token_slots(ids_of("]")))


def _prefix(words: str, entries: Array, where: Array) -> Array:
    """Entries `[..., k, slots]`, with `words` before those that `where` `[k]` marks."""
    return _concatenate(_keep(_token_slots(ids_of(words))[None], where), entries)


def _keep(entries: Array, where: Array) -> Array:
    """Entries `[..., k, slots]`, of which all are emptied but those that `where` `[k]` marks."""
    is_kept = jnp.expand_dims(where[:, None], range(entries.ndim - 2))
    return jnp.where(is_kept, entries, np.uint8(EMPTY))


def _concatenate(*texts: Array) -> Array:
    """Slots one after another. The axes before the last are broadcast."""
    shape = jnp.broadcast_shapes(*(text.shape[:-1] for text in texts))
    return jnp.concatenate([jnp.broadcast_to(text, (*shape, text.shape[-1])) for text in texts], -1)
