"""Samples as questions and answers."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from clrs_data._batches import dense_sample_of
from clrs_data.clrs_text._printing._form import (
    COMMA,
    Steps,
    Template,
    TextForm,
    Value,
    data_of,
    text_form_of,
)
from clrs_data.clrs_text._printing._numerals import numerals, printed
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import Feedback, Type

_ROWS = {Steps.FIRST: slice(1), Steps.MIDDLE: slice(1, -1), Steps.LAST: slice(-1, None)}


def format_clrs_example(
    algo: str,
    sample: Any,
    use_hints: bool = False,
    *,
    index: int | None = None,
    short_floats: bool = False,
) -> tuple[str, str]:
    """One sample as a question and its answer, in dm-clrs 2.0.3's words.

    Args:
      algo: The algorithm.
      sample: A `Feedback`, ours or dm-clrs's: inputs and outputs `[B, ...]`, hints `[T, B, ...]`.
        Padding is left out. Floats are printed with the digits that their dtype holds.
      use_hints: Whether the question gives the first step, and the answer the steps after it.
      index: Which sample of the batch. It may be left out when `B` is 1.
      short_floats: Whether to print three significant digits, as dm-clrs did until 2025.
    """
    layout = text_form_of(registry.lookup(algo), use_hints)
    if index is None and np.size(getattr(getattr(sample, "features", None), "lengths", 0)) > 1:
        raise ValueError(
            f"The batch has {len(sample.features.lengths)} samples. Choose one with index=."
        )
    one = dense_sample_of(sample, 0 if index is None else index, layout.trace, algo)
    _check(layout, one)
    return format_batch(layout, one, short_floats)[0]


def format_batch(layout: TextForm, batch: Feedback, short_floats: bool) -> list[tuple[str, str]]:
    """The question and answer of every sample in a batch of NumPy arrays."""
    data, lengths = data_of(batch), batch.features.lengths
    keys = layout.keys and numerals(data[layout.keys.name], layout.keys.whole, short_floats)
    traces: list[list[str]] = []

    def filled(template: Template, data: Any, keys: Any, count: int) -> list[str]:
        def column(piece: str | Value | Steps) -> Iterable[str]:
            if isinstance(piece, Steps):
                return (COMMA.join(steps[_ROWS[piece]]) for steps in traces)
            if isinstance(piece, Value):
                return printed(piece, data[piece.name], keys, short_floats)
            return itertools.repeat(piece, count)

        return list(map("".join, zip(*map(column, filter(None, template)), strict=True)))

    if layout.trace:
        lanes, rows = np.nonzero(np.arange(lengths.max())[None, :] < lengths[:, None])
        hints = {name: data[name][rows, lanes] for name in layout.trace}
        lists = any(layout.spec[x][2] == Type.SHOULD_BE_PERMUTATION for x in layout.trace.values())
        own = keys[lanes] if lists and keys is not None else None
        steps = iter(filled(layout.one_step, hints, own, len(rows)))
        traces += [list(itertools.islice(steps, length)) for length in lengths.tolist()]
    texts = (filled(part, data, keys, len(lengths)) for part in (layout.question, layout.answer))
    return list(zip(*texts, strict=True))


def _check(layout: TextForm, sample: Feedback) -> None:
    (inputs, hints, lengths), outputs = sample
    for probes, needed, remedy in (
        (inputs, layout.inputs, "Is it from another algorithm?"),
        (outputs, layout.outputs, "Is it from another algorithm?"),
        (hints, layout.trace, "Record hints, or pass use_hints=False."),
    ):
        if missing := sorted(set(needed) - {probe.name for probe in probes}):
            raise ValueError(f"The sample lacks {layout.name}'s probes {missing}. {remedy}")
    if hints and len(hints[0].data) < lengths[0]:
        raise ValueError(
            f"The hints hold {len(hints[0].data)} of the sample's {lengths[0]} steps. "
            "Raise max_steps."
        )
