"""Marking: reads the answer out of a model's completion, and scores or rewards it."""

from clrs_data.clrs_text._marking._parse import parse
from clrs_data.clrs_text._marking._report import Result, report
from clrs_data.clrs_text._marking._reward import reward
from clrs_data.clrs_text._marking._score import Score, score
from clrs_data.clrs_text._marking._steps import right_steps, steps
from clrs_data.clrs_text._marking._turn import text_of
