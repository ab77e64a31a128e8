"""What the spec settles between a batch and a model. It is pure, and needs no model library."""

from clrs_data._scoring import features, logit_shapes, losses, predictions, sinkhorn

__all__ = ["features", "logit_shapes", "losses", "predictions", "sinkhorn"]
