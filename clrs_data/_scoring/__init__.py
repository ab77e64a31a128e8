"""Scores of a model's predictions, and whether they are right answers."""

from clrs_data._scoring._answers import (
    NO_ANSWER,
    OVER_NODES,
    arrays_of,
    checked_predictions,
    decoded,
    opened,
    require_shape,
    widened,
)
from clrs_data._scoring._evaluate import evaluate, evaluate_hints
from clrs_data._scoring._scores import BySample, Scores, scores_by_sample
from clrs_data._scoring._validity import is_valid
