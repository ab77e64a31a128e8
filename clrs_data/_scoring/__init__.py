"""Scores and losses of a model's predictions."""

from clrs_data._scoring._answers import checked_predictions, opened
from clrs_data._scoring._evaluate import evaluate, evaluate_hints
from clrs_data._scoring._features import features
from clrs_data._scoring._logits import logit_shapes, losses, predictions, sinkhorn
from clrs_data._scoring._scores import BySample, Scores, scores_by_sample
from clrs_data._scoring._unroll import unroll
from clrs_data._scoring._validity import is_valid
from clrs_data._scoring._views import View, view
