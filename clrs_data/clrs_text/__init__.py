"""CLRS-Text: trajectories as questions and answers for language models.

The names outside `__all__` are for the other folders.
"""

from clrs_data.clrs_text._dataset import TextDataset, task_records as task_records
from clrs_data.clrs_text._excluding import Exclusion as Exclusion
from clrs_data.clrs_text._format import format_clrs_example
from clrs_data.clrs_text._generator import clrs_generator, generated as generated
from clrs_data.clrs_text._layout import layout_of as layout_of
from clrs_data.clrs_text._packing import Packed, pack_tokens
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
from clrs_data.clrs_text._steps import right_steps, steps
from clrs_data.clrs_text._tokens import Tokens, sample_tokens, tokens_needed
from clrs_data.clrs_text._training import PROMPT_FORMS as PROMPT_FORMS, Budget, with_prompts
from clrs_data.clrs_text._turn import text_of as text_of
from clrs_data.clrs_text._vocabulary import END, PAD, START, VOCABULARY, decode, encode

__all__ = [
    "END",
    "PAD",
    "START",
    "VOCABULARY",
    "Budget",
    "Packed",
    "Score",
    "TextDataset",
    "Tokens",
    "clrs_generator",
    "decode",
    "encode",
    "format_clrs_example",
    "instruction",
    "messages",
    "pack_tokens",
    "parse",
    "preset_records",
    "prompt",
    "reward",
    "right_steps",
    "sample_tokens",
    "score",
    "steps",
    "tokens_needed",
    "with_prompts",
]
