"""One sample's text in JAX. Each character that could be printed has a slot, which may stay empty.

A text is an array whose last axis runs over slots. Any axes before it are for entries or steps.
"""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import in_list_order
from clrs_data.clrs_text._printing import BAR, BETWEEN, COMMA, Steps, Template, TextForm, Value
from clrs_data.clrs_text._tokens._decimals import LARGEST, digits_of
from clrs_data.clrs_text._tokens._vocabulary import END, PAD, START, VOCABULARY, ids_of
from clrs_data.samplers.ops import indices
from clrs_data.specs import Type

EMPTY, UNPRINTABLE, NO_STEP = PAD, len(VOCABULARY), -1
_ZERO, _POINT, _MINUS = ids_of("0.-")


class Text(NamedTuple):
    slots: Array
    steps: Array  # The row of hints that each slot prints.


@dataclasses.dataclass(frozen=True)
class Writer:
    """The whole text is the question, then each middle step, and then the ending."""

    layout: TextForm
    data: Mapping[str, Array]  # Hints have their rows in front.
    length: Array
    real: Array  # [n]
    decimals: int

    def question(self) -> Text:
        return _text([(_slots([START]), NO_STEP), *self._parts(self.layout.question)])

    def middle(self, row: Array) -> Text:
        """It is empty for a row that is the sample's last, or past it."""
        step = _apart(COMMA, self._step(row)[None], (row > 1)[None])
        return _text([(_only((row < self.length - 1)[None], step)[0], row)])

    def ending(self) -> Text:
        rest: Template = [piece for piece in self.layout.answer if piece is not Steps.MIDDLE]
        return _text([*self._parts(rest), (_slots([END]), NO_STEP)])

    def _parts(self, template: Template) -> Iterable[tuple[Array, Any]]:
        last = self.length - 1
        final = range(template.index(BAR), len(template) - 1) if BAR in template else ()
        for place, piece in enumerate(template):
            if isinstance(piece, Steps):
                row = last if piece is Steps.LAST else jnp.int32(0)
                yield self._step(row), row
            else:
                yield self._piece(piece, self.data), last if place in final else NO_STEP

    def _step(self, row: Array) -> Array:
        hints = {name: self.data[name][row] for name in self.layout.trace}
        return jnp.concatenate([self._piece(piece, hints) for piece in self.layout.one_step])

    def _piece(self, piece: Any, data: Mapping[str, Array]) -> Array:
        if isinstance(piece, str):
            return _slots(ids_of(piece))
        text = self._words(piece, data[piece.name])
        last = jnp.ones(text.shape[-2], bool) if piece.name in self.layout.vectors else self.real
        for between, real in zip(BETWEEN[: text.ndim - 1], (last, self.real), strict=False):
            entries = _only(real, _apart(between, text, indices(len(real)) > 0))
            text = _joined(_slots(ids_of("[")), entries.reshape(*text.shape[:-2], -1))
            text = _joined(text, _slots(ids_of("]")))
        return text

    def _words(self, value: Value, data: Array) -> Array:
        n = len(self.real)
        if value.type_ == Type.SCALAR:
            return _numerals(data, self.decimals, value.whole)
        if value.type_ == Type.SHOULD_BE_PERMUTATION:
            order, keys = in_list_order(data, self.real), self.layout.keys
            words = self._words(keys, self.data[keys.name])[order] if keys else _integers(order, n)
            is_listed = data[order] == jnp.concatenate([order[:1], order[:-1]])
            return jnp.where(is_listed[:, None], words, UNPRINTABLE)
        if value.type_ in (Type.MASK, Type.POINTER):
            return _integers(data.astype(jnp.int32), 2 if value.type_ == Type.MASK else n)
        return _integers(jnp.where(data.sum(-1) < 0, -1, data.argmax(-1)), data.shape[-1])


def _text(parts: list[tuple[Array, Any]]) -> Text:
    steps = [jnp.full(len(slots), step, jnp.int32) for slots, step in parts]
    return Text(jnp.concatenate([slots for slots, _ in parts]), jnp.concatenate(steps))


def _integers(values: Array, count: int) -> Array:
    """From -1 to `count - 1`."""
    slots = _digits(abs(values), len(str(count - 1)))
    slots = slots if len(slots) > 1 else [EMPTY, *slots]
    slots[0] = jnp.where(values < 0, _MINUS, slots[0])
    return _only_if((values >= -1) & (values < count), slots)


def _numerals(values: Array, decimals: int, whole: bool) -> Array:
    """As Python prints them, with no zeros at the end but that of 1.0."""
    digits = digits_of(values, decimals)
    has_point = (digits.fraction > 0) | (not whole)
    slots = [
        jnp.where(jnp.signbit(values), _MINUS, EMPTY),
        *_digits(digits.whole, len(str(LARGEST))),
    ]
    slots.append(jnp.where(has_point, _POINT, EMPTY))
    for place in reversed(range(decimals)):
        is_kept = has_point if place == decimals - 1 else digits.fraction % 10 ** (place + 1) > 0
        slots.append(jnp.where(is_kept, _ZERO + digits.fraction // 10**place % 10, EMPTY))
    return _only_if(abs(values) < LARGEST, slots)


def _digits(values: Array, width: int) -> list[Any]:
    return [
        jnp.where((values >= 10**place) | (place == 0), _ZERO + values // 10**place % 10, EMPTY)
        for place in reversed(range(width))
    ]


def _only_if(is_printable: Array, slots: list[Any]) -> Array:
    marked = [jnp.where(is_printable, slot, UNPRINTABLE).astype(jnp.uint8) for slot in slots]
    return jnp.stack(marked, -1)


def _slots(ids: list[int]) -> Array:
    return jnp.asarray(np.array(ids, np.uint8))


def _apart(separator: str, texts: Array, where: Array) -> Array:
    """Texts `[..., k, slots]`, of which those `where` `[k]` begin with the separator."""
    return _joined(_only(where, _slots(ids_of(separator))[None]), texts)


def _only(kept: Array, texts: Array) -> Array:
    return jnp.where(kept.reshape(*[1] * (texts.ndim - 2), -1, 1), texts, np.uint8(EMPTY))


def _joined(left: Array, right: Array) -> Array:
    shape = jnp.broadcast_shapes(left.shape[:-1], right.shape[:-1])
    return jnp.concatenate([jnp.broadcast_to(x, (*shape, x.shape[-1])) for x in (left, right)], -1)
