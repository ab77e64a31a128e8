"""Scores of a model's predictions, and whether they are right answers."""

from clrs_data._scoring._answers import Answer, answers
from clrs_data._scoring._decoding import NO_ANSWER, OVER_NODES, decoded, opened, widened
from clrs_data._scoring._evaluate import evaluate, evaluate_hints
from clrs_data._scoring._predictions import (
    arrays_of,
    checked_predictions,
    predictions_of_hints,
    require_shape,
)
from clrs_data._scoring._scores import BySample, Scores, scores_by_sample
from clrs_data._scoring._validity import is_valid
