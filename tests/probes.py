"""Reading Feedback in tests."""

import hashlib
import types

import numpy as np


def all_probes(feedback):
    return (*feedback.features.inputs, *feedback.features.hints, *feedback.outputs)


def arrays(feedback):
    """Every probe as a NumPy array, by name."""
    return {probe.name: np.asarray(probe.data) for probe in all_probes(feedback)}


def samples(feedback):
    """Each sample's inputs and outputs as attributes; floats are widened to float64."""
    probes = (*feedback.features.inputs, *feedback.outputs)
    wide = {p.name: np.asarray(p.data, int if p.data.dtype.kind == "i" else float) for p in probes}
    for lane in range(len(feedback.features.lengths)):
        yield types.SimpleNamespace(**{name: values[lane] for name, values in wide.items()})


def digest(feedback, scalars=True):
    """A hash of names, shapes and float32 values, the same for our data and dm-clrs's."""
    sha = hashlib.sha256(np.asarray(feedback.features[2:], "<i4").tobytes())  # Lengths or markers.
    for probe in all_probes(feedback):
        values = np.asarray(probe.data, "<f4") + 0  # Makes -0.0 zero.
        sha.update(f"{probe.name} {probe.location} {probe.type_} {values.shape}".encode())
        if scalars or probe.type_ != "scalar":
            sha.update(values.tobytes())
    return sha.hexdigest()[:16]


def order_of(pred):
    """The nodes of a linked list of predecessors, first to last."""
    (node,) = set(range(len(pred))) - set(pred.tolist()) or {0}
    order = [node]
    while pred[order[-1]] != order[-1] and len(order) <= len(pred):
        order.append(pred[order[-1]])
    return order[::-1]
