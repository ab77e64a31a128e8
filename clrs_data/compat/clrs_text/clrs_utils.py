"""Samples as questions and answers."""

import numpy as np

from clrs_data._batches import in_list_order
from clrs_data.clrs_text import format_clrs_example, text_form_of
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import CLRS_30_ALGS, Feedback

__all__ = [
    "CLRS_TASKS_WITH_HINTS",
    "DEFAULT_SEPARATOR",
    "INPUT_TRACE_MARKER",
    "OUTPUT_TRACE_MARKER",
    "SEQUENCE_SEPARATOR",
    "TRACE_ANSWER_SEPARATOR",
    "format_clrs_example",
    "predecessors_to_order",
    "sample_to_str",
]

CLRS_TASKS_WITH_HINTS = tuple(
    name for name in CLRS_30_ALGS if text_form_of(registry.lookup(name), use_hints=True).trace
)
DEFAULT_SEPARATOR = ", "
SEQUENCE_SEPARATOR = " "
TRACE_ANSWER_SEPARATOR = " | "
INPUT_TRACE_MARKER = "initial_trace:"
OUTPUT_TRACE_MARKER = "trace"


def sample_to_str(
    algo: str, sample: Feedback, use_hints: bool = False
) -> tuple[str, str, str, bool]:
    """The inputs, the outputs' names, the answer, and whether that has a trace."""
    question, answer = format_clrs_example(algo, sample, use_hints)
    _, inputs, heading = question.splitlines()
    _, bar, names = heading.removesuffix(":").rpartition(TRACE_ANSWER_SEPARATOR)
    return inputs, names, answer.rstrip("\n"), bool(bar)


def predecessors_to_order(x: np.ndarray) -> np.ndarray:
    """The nodes of a list, from the one that points to itself on."""
    return in_list_order(np.asarray(x).astype(int)).astype(int)
