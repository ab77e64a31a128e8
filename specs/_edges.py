"""The inputs that say which edges a sparse batch lists."""

from typing import Any

from clrs_data.specs._vocabulary import Location, Spec, Stage, Type, names_in

SENDERS = "senders"
RECEIVERS = "receivers"
EDGE_MASK = "edge_mask"

EDGE_INPUTS: Spec = {
    SENDERS: (Stage.INPUT, Location.EDGE, Type.POINTER),
    RECEIVERS: (Stage.INPUT, Location.EDGE, Type.POINTER),
    EDGE_MASK: (Stage.INPUT, Location.EDGE, Type.MASK),
}


def sparse_spec(spec: Spec) -> Spec:
    """The spec of a sparse batch, in which the edge list follows the other inputs."""
    return {name: spec[name] for name in names_in(spec, Stage.INPUT)} | EDGE_INPUTS | spec


def is_sparse(feedback: Any) -> bool:
    """Whether the edge probes of a batch, a chunk or a single sample are lists, `[..., E]`."""
    inputs = {probe.name: probe.data for probe in feedback.features.inputs}
    rank = feedback.features[-1].ndim + 1
    return inputs.keys() >= EDGE_INPUTS.keys() and inputs[EDGE_MASK].ndim == rank


def edge_mask_of(feedback: Any) -> Any:
    """The edges that are not spare, as booleans `[..., E]`, or None if the batch is dense."""
    if not is_sparse(feedback):
        return None
    return next(p.data.astype(bool) for p in feedback.features.inputs if p.name == EDGE_MASK)
