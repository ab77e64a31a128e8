"""Samples as questions and answers."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from clrs_data._batches import dense_sample_of
from clrs_data.clrs_text._layout import Layout, layout_of
from clrs_data.clrs_text._printing import joined, numerals, printed
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import Feedback, Type


def format_clrs_example(
    algo: str, sample: Any, use_hints: bool = False, *, index: int | None = None
) -> tuple[str, str]:
    """One sample as a question and its answer, in dm-clrs 2.0.3's words.

    Args:
      algo: The algorithm.
      sample: A `Feedback`, ours or dm-clrs's: inputs and outputs `[B, ...]`, hints `[T, B, ...]`.
        Padding is left out. Floats are printed with the digits that their dtype holds.
      use_hints: Whether the question gives the first step, and the answer the steps after it.
      index: Which sample of the batch. It may be left out when `B` is 1.
    """
    layout = layout_of(registry.lookup(algo), use_hints)
    if index is None and np.size(getattr(getattr(sample, "features", None), "lengths", 0)) > 1:
        raise ValueError(
            f"The batch has {len(sample.features.lengths)} samples. Choose one with index=."
        )
    one = dense_sample_of(sample, 0 if index is None else index, layout.trace, algo)
    _check(layout, one)
    return format_batch(layout, one)[0]


def format_batch(layout: Layout, batch: Feedback) -> list[tuple[str, str]]:
    """The question and answer of every sample in a batch of NumPy arrays."""
    (inputs, hints, lengths), outputs = batch
    data = {probe.name: probe.data for probe in (*inputs, *hints, *outputs)}
    types = {name: type_ for name, (_, _, type_) in layout.spec.items()}
    words = {
        name: numerals(data[name], whole=name in layout.integers)
        for name in layout.inputs
        if types[name] == Type.SCALAR
    }
    keys = words.get("key") if Type.SHOULD_BE_PERMUTATION in types.values() else None

    def given(name: str) -> list[str]:
        texts = joined(words[name]) if name in words else printed(name, data[name], types[name])
        return [f"{name}: {text}" for text in texts]

    columns = [given(name) for name in layout.inputs]
    answers = _rows([printed(name, data[name], types[name], keys) for name in layout.outputs])
    if layout.trace:
        traces = _traces(layout, data, lengths, keys)
        columns.append([f"initial_trace: {steps[0]}" for steps in traces])
        finals = [steps[-1] for steps in traces] if layout.ends_on_trace else answers
        answers = [
            f"{', '.join(steps[1:-1])} | {final}"
            for steps, final in zip(traces, finals, strict=True)
        ]
    return [
        (f"{layout.name}:\n{problem}\n{layout.heading}:\n", f"{answer}\n\n")
        for problem, answer in zip(_rows(columns) or [""] * len(answers), answers, strict=True)
    ]


def _traces(
    layout: Layout, data: Mapping[str, np.ndarray], lengths: np.ndarray, keys: np.ndarray | None
) -> list[list[str]]:
    """Each sample's steps."""
    lanes, rows = np.nonzero(np.arange(lengths.max())[None, :] < lengths[:, None])
    keys = None if keys is None else keys[lanes]
    columns = [
        printed(hint, data[hint][rows, lanes], layout.spec[like][2], keys)
        for hint, like in layout.trace.items()
    ]
    steps = map(layout.step.format, _rows(columns))
    return [list(itertools.islice(steps, length)) for length in lengths.tolist()]


def _rows(columns: list[list[str]]) -> list[str]:
    return list(map(", ".join, zip(*columns, strict=True)))


def _check(layout: Layout, sample: Feedback) -> None:
    (inputs, hints, lengths), outputs = sample
    for probes, needed, remedy in (
        (inputs, layout.inputs, "Is it from another algorithm?"),
        (outputs, layout.outputs, "Is it from another algorithm?"),
        (hints, layout.trace, "Record hints, or pass use_hints=False."),
    ):
        if missing := sorted(set(needed) - {probe.name for probe in probes}):
            raise ValueError(f"The sample lacks {layout.name}'s probes {missing}. {remedy}")
    for probe in outputs:
        _, _, type_ = layout.spec.get(probe.name, (None, None, None))
        if (type_, probe.type_) == (Type.SHOULD_BE_PERMUTATION, Type.PERMUTATION_POINTER):
            raise ValueError(f"{probe.name} has been made a cycle. Use permutations=False.")
    if hints and len(hints[0].data) < lengths[0]:
        raise ValueError(
            f"The hints hold {len(hints[0].data)} of the sample's {lengths[0]} steps. "
            "Raise max_steps."
        )
