"""The inputs that say which edges a sparse batch lists."""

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
