"""CLRS-Text: trajectories as questions and answers for language models."""

from clrs_data.clrs_text._format import format_clrs_example
from clrs_data.clrs_text._generator import clrs_generator
from clrs_data.clrs_text._score import Score, score

__all__ = ["Score", "clrs_generator", "format_clrs_example", "score"]
