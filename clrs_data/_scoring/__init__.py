"""Scores of a model's predictions."""

from clrs_data._scoring._evaluate import evaluate, evaluate_hints

__all__ = ["evaluate", "evaluate_hints"]
