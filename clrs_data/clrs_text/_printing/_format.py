"""Samples as questions and answers, printed on the host."""

import itertools
from collections.abc import Iterable, Mapping

import numpy as np

from clrs_data._batches import Batch, dense_sample_of
from clrs_data.clrs_text._printing._form import (
    COMMA,
    Piece,
    Steps,
    Template,
    TextForm,
    Value,
    data_of,
    text_form_of,
)
from clrs_data.clrs_text._printing._numerals import format_numbers, format_probe
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import checks
from clrs_data.specs import Feedback, Type

_ROWS = {Steps.FIRST: slice(1), Steps.MIDDLE: slice(1, -1), Steps.LAST: slice(-1, None)}


def format_clrs_example(
    algo: str,
    sample: Feedback,
    use_hints: bool = False,
    *,
    index: int | None = None,
    short_floats: bool = False,
) -> tuple[str, str]:
    """One sample as a question and its answer, in dm-clrs 2.0.3's words.

    Args:
      algo: The algorithm.
      sample: A `Feedback`, ours or dm-clrs's: inputs and outputs `[B, ...]`, hints `[T, B, ...]`.
        Padding is left out. Floats are printed with the digits that their dtype holds, so
        float32 gives dm-clrs's text up to `truncate_decimals=6`. A stopped sample is refused.
      use_hints: Whether the question gives the first step, and the answer the steps after it.
      index: Which sample of the batch. It may be left out when `B` is 1.
      short_floats: Whether to print three significant digits, as dm-clrs did until 2025.
    """
    form = text_form_of(registry.lookup(algo), checks.flag("use_hints", use_hints))
    short_floats = checks.flag("short_floats", short_floats)
    batch = Batch.of_whole(sample, "format_clrs_example")
    if index is None:
        if batch.lengths.size > 1:
            raise ValueError(f"The batch has {batch.lengths.size} samples. Choose one with index=.")
        index = 0
    one = dense_sample_of(batch.feedback, index, form.trace, algo)
    _require_printable(form, one)
    (texts,) = format_batch(form, one, short_floats)
    return texts


def format_batch(form: TextForm, batch: Feedback, short_floats: bool) -> list[tuple[str, str]]:
    """The question and answer of every sample in a batch of NumPy arrays that has no padding."""
    questions, answers = fill_templates(form, [form.question, form.answer], batch, short_floats)
    return list(zip(questions, answers, strict=True))


def fill_templates(
    form: TextForm, templates: Iterable[Template], batch: Feedback, short_floats: bool
) -> list[list[str]]:
    """For each template, its text for every sample of such a batch."""
    data = {name: np.asarray(values) for name, values in data_of(batch).items()}
    lengths = np.asarray(batch.features.lengths)
    keys = None
    if form.keys is not None:
        keys = format_numbers(data[form.keys.name], form.keys.whole, short_floats)
    traces = _format_traces(form, data, keys, lengths, short_floats) if form.trace else []
    return [_fill(each, len(lengths), data, keys, traces, short_floats) for each in templates]


def _format_traces(
    form: TextForm,
    data: Mapping[str, np.ndarray],
    keys: np.ndarray | None,
    lengths: np.ndarray,
    short_floats: bool,
) -> list[list[str]]:
    """Each sample's steps as text. The live rows of all samples are printed in one pass."""
    lanes, rows = np.nonzero(np.arange(lengths.max())[None, :] < lengths[:, None])
    hints = {name: data[name][rows, lanes] for name in form.trace}
    types = [form.type_of(like) for like in form.trace.values()]
    keys_of_rows = None
    if keys is not None and Type.SHOULD_BE_PERMUTATION in types:
        keys_of_rows = keys[lanes]
    steps = iter(_fill(form.one_step, len(rows), hints, keys_of_rows, [], short_floats))
    return [list(itertools.islice(steps, length)) for length in lengths.tolist()]


def _fill(
    template: Template,
    count: int,
    data: Mapping[str, np.ndarray],
    keys: np.ndarray | None,
    traces: list[list[str]],
    short_floats: bool,
) -> list[str]:
    """A template filled in `count` times, from probes and printed keys `[count, ...]`."""

    def column(piece: Piece) -> Iterable[str]:
        if isinstance(piece, Steps):
            return (COMMA.join(steps[_ROWS[piece]]) for steps in traces)
        if isinstance(piece, Value):
            return format_probe(piece, data[piece.name], keys, short_floats)
        return itertools.repeat(piece, count)

    columns = [column(piece) for piece in template if piece != ""]
    return ["".join(pieces) for pieces in zip(*columns, strict=True)]


def _require_printable(form: TextForm, sample: Feedback) -> None:
    """Refuses a sample that lacks a probe or a step which the text shows."""
    hints = sample.features.hints
    for probes, needed, remedy in (
        (sample.features.inputs, form.inputs, "Is it from another algorithm?"),
        (sample.outputs, form.outputs, "Is it from another algorithm?"),
        (hints, form.trace, "Record hints, or pass use_hints=False."),
    ):
        missing = sorted(set(needed) - {probe.name for probe in probes})
        if missing:
            raise ValueError(f"The sample lacks {form.name}'s probes {missing}. {remedy}")

    (length,) = sample.features.lengths
    if length > registry.lookup(form.name).max_steps(Batch.of(sample).layout.n):
        raise ValueError(
            f"The sample was stopped before {form.name} ended, so it has no answer. Its problem "
            "breaks the algorithm's rules."
        )
    if hints and len(hints[0].data) < length:
        raise ValueError(
            f"The hints hold {len(hints[0].data)} of the sample's {length} steps. Raise max_steps."
        )
