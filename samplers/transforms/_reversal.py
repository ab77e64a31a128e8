"""Reversed pointers (Bevilacqua et al., 2023): who points to each node, as a mask on the edges."""

from clrs_data.samplers.ops import one_hot
from clrs_data.specs import DataPoint, Feedback, Layout, Location, Spec, Stage, Type

_NODE_POINTER_HINT = (Stage.HINT, Location.NODE, Type.POINTER)
_EDGE_MASK_HINT = (Stage.HINT, Location.EDGE, Type.MASK)


def reversed_names(spec: Spec) -> dict[str, str]:
    """Each hint that is a node pointer, and the name of its reverse."""
    return {name: f"{name}_reversed" for name, kind in spec.items() if kind == _NODE_POINTER_HINT}


def reversal_spec(spec: Spec) -> Spec:
    """The spec with a reverse for each hint that is a node pointer."""
    return spec | dict.fromkeys(reversed_names(spec).values(), _EDGE_MASK_HINT)


def with_reversals(feedback: Feedback, layout: Layout, spec: Spec) -> Feedback:
    """Adds the reverse of each pointer hint that has none yet. Dead rows and padding stay zero."""
    hints = list(feedback.features.hints)
    names = reversed_names(spec)
    present = {hint.name for hint in hints}
    for hint in feedback.features.hints:
        if hint.name in names and names[hint.name] not in present:
            is_shown = layout.live_nodes(feedback)
            points_to = one_hot(hint.data, layout.n) * is_shown[..., None]
            hints.append(DataPoint(names[hint.name], Location.EDGE, Type.MASK, points_to.mT))
    return feedback._replace(features=feedback.features._replace(hints=tuple(hints)))
