"""The training recipe's changes to probes, shared by tasks and by the `process_*` iterators."""

import dataclasses
from collections.abc import Mapping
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
    AnyArray,
    DataPoint,
    Feedback,
    Layout,
    Location,
    Spec,
    Stage,
    Trajectory,
    Type,
    probes_by_stage,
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
        """The probes that these transforms make of an algorithm's own, `plain`."""
        spec = dict(plain)
        if self.pred_as_input:
            spec = pred_as_input_spec(spec)
        if self.permutations:
            spec = permutation_spec(spec, enforce=True)
        if self.reverse_pointers:
            spec = reversal_spec(spec)
        if self.node_mask:
            spec[NODE_MASK] = NODE_MASK_KIND
        return spec

    def moves_pred(self, plain: Spec) -> bool:
        """Whether the hint `pred_h` becomes the input `pred`."""
        return self.pred_as_input and "pred_h" in plain

    def added_bytes(self, plain: Spec, n: int) -> tuple[int, int]:
        """What cycles and reversals add to a sample's inputs and outputs, and to a row of hints."""
        stages = []  # That of each added matrix.
        if self.permutations:
            stages += [
                stage for stage, _, type_ in plain.values() if type_ == Type.SHOULD_BE_PERMUTATION
            ]
        if self.reverse_pointers:
            stages += [Stage.HINT] * len(reversed_names(self.spec(plain)))
        matrix_bytes = 4 * n * n
        num_hints = stages.count(Stage.HINT)
        return matrix_bytes * (len(stages) - num_hints), matrix_bytes * num_hints

    def apply(self, plain: Spec, feedback: Feedback, inputs: Mapping[str, AnyArray]) -> Feedback:
        """Transforms a batch or a chunk, and adds or replaces these `inputs`.

        What has been transformed already stays as it is.
        """
        spec = self.spec(plain)
        kept = [probe for probe in feedback.features.inputs if probe.name not in inputs]
        added = [DataPoint(name, *spec[name][1:], data) for name, data in inputs.items()]
        hints = feedback.features.hints
        if self.moves_pred(plain):
            hints = tuple(hint for hint in hints if hint.name != "pred_h")
        features = feedback.features._replace(inputs=(*kept, *added), hints=hints)
        feedback = Feedback(features, feedback.outputs)

        layout = Layout.of(feedback)
        if self.permutations:
            feedback = with_permutations(feedback, layout, enforce=True)
        if self.reverse_pointers:
            feedback = with_reversals(feedback, layout, spec)
        return _sorted(feedback, self._order(plain))

    def _order(self, plain: Spec) -> list[str]:
        """The probes' names as the spec orders them, but with the added inputs last."""
        last = []
        if self.moves_pred(plain):
            last.append("pred")
        if NODE_MASK not in plain:
            last.append(NODE_MASK)
        return [name for name in self.spec(plain) if name not in last] + last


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
    """The spec of what `with_permutations` gives."""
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


def with_permutations(feedback: Feedback, layout: Layout, enforce: bool) -> Feedback:
    """Makes each `should_be_permutation` a cycle with a mask, or without `enforce` a pointer."""

    def changed(stage: Stage) -> Trajectory:
        probes = []
        for probe in probes_by_stage(feedback)[stage]:
            if probe.type_ != Type.SHOULD_BE_PERMUTATION:
                probes.append(probe)
            elif enforce:
                is_hint = stage == Stage.HINT
                real = layout.live_nodes(feedback) if is_hint else layout.real_nodes(feedback)
                cycle, first = _cycle_and_first(probe.data, real)
                probes.append(
                    DataPoint(probe.name, probe.location, Type.PERMUTATION_POINTER, cycle)
                )
                probes.append(DataPoint(f"{probe.name}_mask", probe.location, Type.MASK_ONE, first))
            else:
                probes.append(dataclasses.replace(probe, type_=Type.POINTER))
        return tuple(probes)

    features = feedback.features._replace(inputs=changed(Stage.INPUT), hints=changed(Stage.HINT))
    return Feedback(features, changed(Stage.OUTPUT))


def pred_as_input_spec(spec: Spec) -> Spec:
    """The spec with the input `pred` in the place of the hint `pred_h`."""
    return dict(
        ("pred", PRED_KIND) if name == "pred_h" else (name, kind) for name, kind in spec.items()
    )


def random_pos(pos: AnyArray, uniform: AnyArray, real: AnyArray | None, xp: ModuleType) -> Any:
    """New positions: `uniform`, sorted within each run of `pos`, of which each string has one."""
    run = xp.cumsum(xp.asarray(pos) == 0, axis=-1)  # The padding is zero, so it stays last.
    ascending = xp.take_along_axis(uniform, xp.lexsort((uniform, run)), axis=-1)
    return ascending if real is None else ascending * real


def _sorted(feedback: Feedback, order: list[str]) -> Feedback:
    inputs, hints, outputs = (
        tuple(sorted(probes, key=lambda probe: order.index(probe.name)))
        for probes in probes_by_stage(feedback).values()
    )
    return Feedback(feedback.features._replace(inputs=inputs, hints=hints), outputs)


@program()
def _cycle_and_first(pointers: Array, real: AnyArray | None) -> tuple[Array, Array]:
    """`predecessor_to_cyclic_predecessor_and_first`, with zeros where `real` is false."""
    n = pointers.shape[-1]
    links = one_hot(pointers.astype(jnp.int32), n)
    if real is not None:
        real = jnp.broadcast_to(real, pointers.shape)
        links = links * real[..., None]
    followers = links.sum(-2) if real is None else jnp.where(real, links.sum(-2), n)
    first = one_hot(jnp.diagonal(links, axis1=-2, axis2=-1).argmax(-1), n)
    last = one_hot(followers.argmin(-1), n)
    first = first if real is None else first * real
    # In the first node's row, the self loop gives way to a link to the last node.
    cycle = links + first[..., :, None] * (last - first)[..., None, :]
    # A stopped run has pointers of -1, and its floats must be NaN so that nothing equals them.
    is_void = jnp.any(pointers < 0, axis=-1, keepdims=True, where=real)
    return jnp.where(is_void[..., None], jnp.nan, cycle), jnp.where(is_void, jnp.nan, first)
