"""What the spec settles between a batch and a model. It is pure, and needs no model library."""

from clrs_data.supervision._carry import initial_carry
from clrs_data.supervision._coders import Coders
from clrs_data.supervision._decoders import Latents
from clrs_data.supervision._features import features
from clrs_data.supervision._logits import logit_shapes, predictions
from clrs_data.supervision._losses import losses
from clrs_data.supervision._mistakes import first_mistake
from clrs_data.supervision._sinkhorn import sinkhorn
from clrs_data.supervision._unroll import unroll
from clrs_data.supervision._views import View, view

__all__ = [
    "Coders",
    "Latents",
    "View",
    "features",
    "first_mistake",
    "initial_carry",
    "logit_shapes",
    "losses",
    "predictions",
    "sinkhorn",
    "unroll",
    "view",
]
