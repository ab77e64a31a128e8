"""The training recipe's changes to probes, shared by tasks and by the `process_*` iterators."""

import dataclasses
from types import ModuleType
from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import one_hot
from clrs_data.samplers.runtime import own_transfers, program
from clrs_data.samplers.transforms._reversal import reversal_spec, reversed_names, with_reversals
from clrs_data.specs import (
    NODE_MASK,
    NODE_MASK_KIND,
    DataPoint,
    Feedback,
    Location,
    Spec,
    Stage,
    Trajectory,
    Type,
    is_chunk,
    node_mask_of,
)

PRED_KIND = (Stage.INPUT, Location.NODE, Type.POINTER)


@dataclasses.dataclass(frozen=True)
class Transforms:
    """The ways in which a task's probes differ from its algorithm's."""

    random_pos: bool
    pred_as_input: bool
    permutations: bool
    node_mask: bool
    reverse_pointers: bool = False

    def spec(self, plain: Spec) -> Spec:
        spec = pred_as_input_spec(plain) if self.pred_as_input else dict(plain)
        spec = permutation_spec(spec, enforce=True) if self.permutations else spec
        spec = reversal_spec(spec) if self.reverse_pointers else spec
        return spec | {NODE_MASK: NODE_MASK_KIND} if self.node_mask else spec

    def moves_pred(self, plain: Spec) -> bool:
        return self.pred_as_input and "pred_h" in plain

    def added_bytes(self, plain: Spec, n: int) -> tuple[int, int]:
        """What cycles and reversals add to a sample's inputs and outputs, and to a row."""
        stages = [kind[0] for kind in plain.values() if kind[2] == Type.SHOULD_BE_PERMUTATION]
        each, hints = 4 * n * n * self.permutations, stages.count(Stage.HINT)
        reversals = self.reverse_pointers * len(reversed_names(self.spec(plain)))
        return each * (len(stages) - hints), each * hints + 4 * n * n * reversals

    def apply(self, plain: Spec, feedback: Feedback, inputs: dict[str, Any]) -> Feedback:
        """Transforms a batch or a chunk, and adds or replaces these `inputs`.

        What has been transformed already stays as it is.
        """
        spec, features = self.spec(plain), feedback.features
        moved = self.moves_pred(plain)
        added = [DataPoint(name, *spec[name][1:], data) for name, data in inputs.items()]
        features = features._replace(
            inputs=(*(probe for probe in features.inputs if probe.name not in inputs), *added),
            hints=tuple(hint for hint in features.hints if not (moved and hint.name == "pred_h")),
        )
        feedback = Feedback(features, feedback.outputs)
        feedback = _with_cycles(feedback) if self.permutations else feedback
        feedback = with_reversals(feedback, spec) if self.reverse_pointers else feedback
        last = [*["pred"] * moved, *[NODE_MASK] * (NODE_MASK not in plain)]
        order = [*(name for name in spec if name not in last), *last]

        def ordered(probes: Trajectory) -> Trajectory:
            return tuple(sorted(probes, key=lambda probe: order.index(probe.name)))

        (given, hints, *_), outputs = feedback
        features = feedback.features._replace(inputs=ordered(given), hints=ordered(hints))
        return Feedback(features, ordered(outputs))


def predecessor_to_cyclic_predecessor_and_first(pointers: Array) -> tuple[Array, Array]:
    """Closes a linked list into a cycle.

    Args:
      pointers: `[..., n]`, each node's predecessor. The first node points to itself.

    Returns:
      One-hot pointers `[..., n, n]` in which the first node points to the last, and a one-hot mask
      `[..., n]` of the first node. Both are float32.
    """
    with own_transfers():
        return _cycle_and_first(pointers, None)


def permutation_spec(spec: Spec, enforce: bool) -> Spec:
    changed: Spec = {}
    for name, (stage, location, type_) in spec.items():
        if type_ != Type.SHOULD_BE_PERMUTATION:
            changed[name] = (stage, location, type_)
        elif enforce:
            changed[name] = (stage, location, Type.PERMUTATION_POINTER)
            changed[f"{name}_mask"] = (stage, location, Type.MASK_ONE)
        else:
            changed[name] = (stage, location, Type.POINTER)
    return changed


def with_permutations(probes: Trajectory, enforce: bool, real: Any) -> Trajectory:
    """`real` is None, or broadcasts over the pointers to mark those that count."""
    changed = []
    for probe in probes:
        if probe.type_ != Type.SHOULD_BE_PERMUTATION:
            changed.append(probe)
        elif enforce:
            cycle, first = _cycle_and_first(probe.data, real)
            changed.append(DataPoint(probe.name, probe.location, Type.PERMUTATION_POINTER, cycle))
            changed.append(DataPoint(f"{probe.name}_mask", probe.location, Type.MASK_ONE, first))
        else:
            changed.append(DataPoint(probe.name, probe.location, Type.POINTER, probe.data))
    return tuple(changed)


def pred_as_input_spec(spec: Spec) -> Spec:
    return dict(
        ("pred", PRED_KIND) if name == "pred_h" else (name, kind) for name, kind in spec.items()
    )


def random_pos(pos: Any, uniform: Any, real: Any, xp: ModuleType) -> Any:
    """`uniform`, sorted within each run of `pos`: two strings each start from zero."""
    run = xp.cumsum(xp.asarray(pos) == 0, axis=-1)  # The padding is zero, so it stays last.
    ascending = xp.take_along_axis(uniform, xp.lexsort((uniform, run)), axis=-1)
    return ascending if real is None else ascending * real


def _with_cycles(feedback: Feedback) -> Feedback:
    features, real = feedback.features, node_mask_of(feedback)
    hints, shown = features.hints, real
    if not is_chunk(feedback) and any(hint.type_ == Type.SHOULD_BE_PERMUTATION for hint in hints):
        shown = features.live_rows[..., None] & (True if real is None else real[None])
    features = features._replace(
        inputs=with_permutations(features.inputs, True, real),
        hints=with_permutations(hints, True, shown),
    )
    return Feedback(features, with_permutations(feedback.outputs, True, real))


@program()
def _cycle_and_first(pointers: Array, real: Array | None) -> tuple[Array, Array]:
    n = pointers.shape[-1]
    links = one_hot(pointers.astype(jnp.int32), n)
    if real is not None:
        real = jnp.broadcast_to(real, pointers.shape)
        links = links * real[..., None]
    followers = links.sum(-2) if real is None else jnp.where(real, links.sum(-2), n)
    first = one_hot(jnp.diagonal(links, axis1=-2, axis2=-1).argmax(-1), n)
    last = one_hot(followers.argmin(-1), n)
    first = first if real is None else first * real
    return links + first[..., :, None] * (last - first)[..., None, :], first
