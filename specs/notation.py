"""Shorthand for writing specs."""

from typing import TypeAlias

from clrs_data.specs._vocabulary import Location, Spec, Stage, Type

Kinds: TypeAlias = dict[str, tuple[Location, Type]]

NODE_CLASS = (Location.NODE, Type.CATEGORICAL)
NODE_MASK = (Location.NODE, Type.MASK)
NODE_ORDER = (Location.NODE, Type.SHOULD_BE_PERMUTATION)
NODE_POINTER = (Location.NODE, Type.POINTER)
NODE_SCALAR = (Location.NODE, Type.SCALAR)
ONE_NODE = (Location.NODE, Type.MASK_ONE)
EDGE_CLASS = (Location.EDGE, Type.CATEGORICAL)
EDGE_MASK = (Location.EDGE, Type.MASK)
EDGE_POINTER = (Location.EDGE, Type.POINTER)
EDGE_SCALAR = (Location.EDGE, Type.SCALAR)
GRAPH_CLASS = (Location.GRAPH, Type.CATEGORICAL)
GRAPH_MASK = (Location.GRAPH, Type.MASK)
GRAPH_POINTER = (Location.GRAPH, Type.POINTER)
GRAPH_SCALAR = (Location.GRAPH, Type.SCALAR)

KEYS: Kinds = {"pos": NODE_SCALAR, "key": NODE_SCALAR}
STRINGS: Kinds = {"string": NODE_MASK, "pos": NODE_SCALAR, "key": NODE_CLASS}
ORDER: Kinds = {"pred_h": NODE_POINTER}


def each(kind: tuple[Location, Type], *names: str) -> Kinds:
    """Probes of these names, all of one location and type."""
    return dict.fromkeys(names, kind)


def spec(inputs: Kinds, outputs: Kinds, hints: Kinds) -> Spec:
    """A spec in the order of dm-clrs's: the inputs, the outputs, and then the hints."""
    stages = {Stage.INPUT: inputs, Stage.OUTPUT: outputs, Stage.HINT: hints}
    return {name: (stage, *kind) for stage, kinds in stages.items() for name, kind in kinds.items()}


GRAPH: Kinds = {"pos": NODE_SCALAR, "A": EDGE_SCALAR, "adj": EDGE_MASK}
VISITS: Kinds = {"color": NODE_CLASS, **each(NODE_SCALAR, "d", "f")}
STACK: Kinds = {"s_prev": NODE_POINTER, **each(ONE_NODE, "s", "u", "v", "s_last")}
