"""CLRS-Text: trajectories as questions and answers for language models.

The names outside `__all__` are for the other folders.
"""

from clrs_data.clrs_text._dataset import TextDataset, task_records as task_records
from clrs_data.clrs_text._excluding import Exclusion as Exclusion
from clrs_data.clrs_text._format import format_clrs_example
from clrs_data.clrs_text._generator import clrs_generator, generated as generated
from clrs_data.clrs_text._layout import layout_of as layout_of
from clrs_data.clrs_text._parse import parse
from clrs_data.clrs_text._presets import (
    SEEDS_AND_COUNT as SEEDS_AND_COUNT,
    preset_lengths as preset_lengths,
    preset_records,
)
from clrs_data.clrs_text._prompts import instruction, messages, prompt
from clrs_data.clrs_text._report import Result as Result, report as report
from clrs_data.clrs_text._reward import reward
from clrs_data.clrs_text._score import Score, score
from clrs_data.clrs_text._turn import text_of as text_of

__all__ = [
    "Score",
    "TextDataset",
    "clrs_generator",
    "format_clrs_example",
    "instruction",
    "messages",
    "parse",
    "preset_records",
    "prompt",
    "reward",
    "score",
]
