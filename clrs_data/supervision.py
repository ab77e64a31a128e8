"""What the spec settles between a batch and a model. It is pure, and needs no model library."""

from clrs_data._scoring import (
    View,
    features,
    logit_shapes,
    losses,
    predictions,
    sinkhorn,
    unroll,
    view,
)

__all__ = [
    "View",
    "features",
    "logit_shapes",
    "losses",
    "predictions",
    "sinkhorn",
    "unroll",
    "view",
]
