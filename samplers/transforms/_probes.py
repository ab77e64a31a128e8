"""The training recipe's changes to probes, shared by tasks and by the `process_*` iterators."""

import dataclasses
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import Machine, Probes
from clrs_data.samplers.ops import one_hot
from clrs_data.specs import DataPoint, Location, Spec, Stage, Trajectory, Type


@jax.jit
def predecessor_to_cyclic_predecessor_and_first(pointers: Array) -> tuple[Array, Array]:
    """Closes a linked list into a cycle.

    Args:
      pointers: `[..., n]`, each node's predecessor. The first node points to itself.

    Returns:
      One-hot pointers `[..., n, n]` in which the first node points to the last, and a one-hot mask
      `[..., n]` of the first node. Both are float32.
    """
    n = pointers.shape[-1]
    links = one_hot(pointers.astype(jnp.int32), n)
    first = one_hot(jnp.diagonal(links, axis1=-2, axis2=-1).argmax(-1), n)
    last = one_hot(links.sum(-2).argmin(-1), n)
    return links + first[..., :, None] * (last - first)[..., None, :], first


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


def with_permutations(probes: Trajectory, enforce: bool) -> Trajectory:
    changed = []
    for probe in probes:
        if probe.type_ != Type.SHOULD_BE_PERMUTATION:
            changed.append(probe)
        elif enforce:
            cycle, first = predecessor_to_cyclic_predecessor_and_first(probe.data)
            changed.append(DataPoint(probe.name, probe.location, Type.PERMUTATION_POINTER, cycle))
            changed.append(DataPoint(f"{probe.name}_mask", probe.location, Type.MASK_ONE, first))
        else:
            changed.append(DataPoint(probe.name, probe.location, Type.POINTER, probe.data))
    return tuple(changed)


def pred_as_input_spec(spec: Spec) -> Spec:
    moved = ("pred", (Stage.INPUT, Location.NODE, Type.POINTER))
    return dict(moved if name == "pred_h" else (name, kind) for name, kind in spec.items())


def pred_input(pred_h: Any) -> DataPoint:
    return DataPoint("pred", Location.NODE, Type.POINTER, pred_h)


@dataclasses.dataclass(frozen=True)
class TransformedMachine(Machine):
    """A machine whose probes are transformed as they are read."""

    pred_as_input: bool
    permutations: bool

    @property
    def spec(self) -> Spec:
        spec = dict(self.algorithm.spec)
        spec = pred_as_input_spec(spec) if self.pred_as_input else spec
        return permutation_spec(spec, enforce=True) if self.permutations else spec

    def inputs(self, problem: Any) -> Trajectory:
        inputs = super().inputs(problem)
        if self.pred_as_input and "pred_h" in self.algorithm.spec:
            inputs += (pred_input(jnp.asarray(self.constants(problem)["pred_h"], jnp.int32)),)
        return self._permuted(inputs)

    def expanded(self, problem: Any, compact: Probes) -> Trajectory:
        hints = super().expanded(problem, compact)
        moved = "pred_h" if self.pred_as_input else None
        return self._permuted(tuple(hint for hint in hints if hint.name != moved))

    def outputs(self, problem: Any, state: Any) -> Trajectory:
        return self._permuted(super().outputs(problem, state))

    def _permuted(self, probes: Trajectory) -> Trajectory:
        return with_permutations(probes, enforce=True) if self.permutations else probes


def with_random_pos(inputs: Trajectory, uniform: Any, xp: ModuleType) -> Trajectory:
    """Replaces `pos` by `uniform`, sorted within each run: two strings each start from zero."""

    def replaced(pos: DataPoint) -> DataPoint:
        run = xp.cumsum(xp.asarray(pos.data) == 0, axis=-1)
        ascending = xp.take_along_axis(uniform, xp.lexsort((uniform, run)), axis=-1)
        return DataPoint(pos.name, pos.location, pos.type_, ascending.astype(xp.float32))

    return tuple(replaced(probe) if probe.name == "pos" else probe for probe in inputs)
