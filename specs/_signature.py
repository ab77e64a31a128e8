"""The static contract between data and a model: which arrays, of which dtypes and shapes."""

import dataclasses
import operator
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import DTypeLike

from clrs_data.specs._feedback import Feedback, Trajectory
from clrs_data.specs._foreign import as_feedback
from clrs_data.specs._vocabulary import Stage


@dataclasses.dataclass(frozen=True, init=False)
class TensorInfo:
    """One array's name, NumPy dtype and shape.

    A shape of None is an unknown rank, and a size of None an unknown dimension.
    """

    name: str
    dtype: np.dtype
    shape: tuple[int | None, ...] | None

    def __init__(self, name: str, dtype: DTypeLike, shape: Sequence[int | None] | None) -> None:
        if dtype is None:  # NumPy would take it for float64.
            raise TypeError(f"Tensor {name!r} needs a dtype, such as 'float32'.")
        if shape is not None:
            shape = tuple(None if size is None else operator.index(size) for size in shape)
            if any(size is not None and size < 0 for size in shape):
                raise ValueError(f"Tensor {name!r} has shape {shape}: use None for unknown sizes.")
        vars(self).update(name=name, dtype=np.dtype(dtype), shape=shape)


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Signature:
    """The `TensorInfo`s that a model takes and gives, by key, and the name of its method.

    The keys for a `Feedback` are `input_NAME`, `hint_NAME`, and `lengths` or `is_first` and
    `is_last` among the inputs, and `output_NAME` among the outputs.
    """

    inputs: Mapping[str, TensorInfo]
    outputs: Mapping[str, TensorInfo]
    method_name: str

    # For a signature made from a Feedback, that Feedback with placeholders for its arrays.
    _skeleton = None

    def __init__(
        self,
        inputs: Mapping[str, TensorInfo],
        outputs: Mapping[str, TensorInfo],
        method_name: str = "",
    ) -> None:
        for key, tensor in (*inputs.items(), *outputs.items()):
            if not isinstance(tensor, TensorInfo):
                raise TypeError(f"{key!r} must be a TensorInfo, got {type(tensor).__name__}.")
        vars(self).update(
            inputs=types.MappingProxyType(dict(inputs)),
            outputs=types.MappingProxyType(dict(outputs)),
            method_name=method_name,
        )

    def __hash__(self) -> int:
        return hash(
            (frozenset(self.inputs.items()), frozenset(self.outputs.items()), self.method_name)
        )

    def __reduce__(self) -> tuple[object, ...]:
        arguments = (dict(self.inputs), dict(self.outputs), self.method_name)
        return Signature, arguments, {"_skeleton": self._skeleton}

    def __repr__(self) -> str:
        return (
            f"Signature(inputs={dict(self.inputs)}, outputs={dict(self.outputs)}, "
            f"method_name={self.method_name!r})"
        )

    def diff(self, other: "Signature") -> list[str]:
        """One line for each way in which `other` differs, this side first. Empty if equal."""
        if not isinstance(other, Signature):
            raise TypeError(f"Expected a Signature, got {type(other).__name__}. For data, check().")
        lines = list(_differences(self, other, exact=True))
        if self.method_name != other.method_name:
            lines.append(f"method_name: {self.method_name!r} != {other.method_name!r}")
        return lines

    def check(self, feedback: Feedback) -> None:
        """Raises a ValueError that lists how a `Feedback`'s keys, dtypes and shapes differ.

        An unknown dimension or rank matches any. No values are read, so it works under `jit`.
        """
        lines = list(_differences(self, signature_of(feedback, ""), exact=False))
        if lines:
            heading = "The data does not fit the signature (expected != found):"
            raise ValueError("\n  ".join([heading, *lines]))

    def shape_dtype_structs(self, *, unknown_size: int | None = None) -> Any:
        """`jax.ShapeDtypeStruct`s to give to `jax.jit(f).lower`, for ahead-of-time compilation.

        Args:
            unknown_size: The size of every unknown dimension, usually the batch size.

        Returns:
            For a task's signature, a `Feedback` laid out as the task's data. For any other, a pair
            of dicts by key, `(inputs, outputs)`.
        """
        inputs, outputs = (
            {key: _shape_dtype_struct(key, tensor, unknown_size) for key, tensor in tensors.items()}
            for tensors in (self.inputs, self.outputs)
        )
        if self._skeleton is None:
            return inputs, outputs
        leaves = [*inputs.values(), *outputs.values()]
        return jax.tree.unflatten(jax.tree.structure(self._skeleton), leaves)


def signature_of(feedback: Feedback, method_name: str) -> Signature:
    """The signature of a `Feedback`, whole or chunked, of arrays or `ShapeDtypeStruct`s."""
    feedback = as_feedback(feedback)

    def tensors(stage: Stage, probes: Trajectory) -> dict[str, TensorInfo]:
        return {f"{stage}_{p.name}": TensorInfo(p.name, p.data.dtype, p.data.shape) for p in probes}

    # Keys follow the order of the pytree's leaves, on which `shape_dtype_structs` relies.
    markers = feedback.features._asdict()
    inputs = tensors(Stage.INPUT, markers.pop("inputs"))
    inputs |= tensors(Stage.HINT, markers.pop("hints"))
    inputs |= {name: TensorInfo(name, data.dtype, data.shape) for name, data in markers.items()}
    signature = Signature(inputs, tensors(Stage.OUTPUT, feedback.outputs), method_name)
    vars(signature).update(_skeleton=jax.tree.map(lambda _: 0, feedback))
    return signature


def _differences(a: Signature, b: Signature, *, exact: bool) -> Iterator[str]:
    """A line for each key that only one signature has, and for each way that a tensor differs."""
    for side, ours, theirs in (("inputs", a.inputs, b.inputs), ("outputs", a.outputs, b.outputs)):
        for key in {**ours, **theirs}:
            if key in ours and key in theirs:
                problems = list(_tensor_differences(ours[key], theirs[key], exact=exact))
            else:
                problems = ["missing" if key in ours else "added"]
            yield from (f"{side}[{key!r}]: {problem}" for problem in problems)


def _tensor_differences(a: TensorInfo, b: TensorInfo, *, exact: bool) -> Iterator[str]:
    """How two tensors differ. Unless `exact`, names and what `a` leaves unknown do not count."""

    def size_difference(what: str, ours: int | None, theirs: int | None) -> Iterator[str]:
        if ours != theirs and (exact or ours is not None):
            yield f"{what} {ours} != {theirs}".replace("None", "unknown")

    if exact and a.name != b.name:
        yield f"name {a.name!r} != {b.name!r}"
    if a.dtype != b.dtype:
        yield f"dtype {a.dtype.name} != {b.dtype.name}"
    rank_a = None if a.shape is None else len(a.shape)
    rank_b = None if b.shape is None else len(b.shape)
    yield from size_difference("rank", rank_a, rank_b)
    if rank_a == rank_b:
        for axis, (ours, theirs) in enumerate(zip(a.shape or (), b.shape or (), strict=True)):
            yield from size_difference(f"dimension {axis}:", ours, theirs)


def _shape_dtype_struct(
    key: str, tensor: TensorInfo, unknown_size: int | None
) -> jax.ShapeDtypeStruct:
    if not (jnp.issubdtype(tensor.dtype, jnp.number) or tensor.dtype == bool):
        raise ValueError(f"{key!r} has dtype {tensor.dtype.name}, which JAX lacks: leave it out.")
    if tensor.shape is None:
        raise ValueError(f"{key!r} has unknown rank: make a Signature that gives its shape.")
    if None in tensor.shape and unknown_size is None:
        raise ValueError(f"{key!r} has shape {tensor.shape}: pass unknown_size= to complete it.")
    shape = [unknown_size if size is None else size for size in tensor.shape]
    return jax.ShapeDtypeStruct(shape, tensor.dtype)
