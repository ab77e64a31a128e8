"""The sizes of an algorithm's arrays, worked out without making any."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.random import Distribution, count_words, draw_keyed
from clrs_data.samplers.runtime import memory, uses_x64

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Shapes(NamedTuple):
    """A pytree's structure, with each leaf's shape and dtype. It is quick to hash, for caches."""

    structure: Any
    leaves: tuple[tuple[tuple[int, ...], np.dtype], ...]

    @classmethod
    def of(cls, tree: object, skip_axes: int = 0) -> Self:
        """The shapes of a pytree of arrays, less their first `skip_axes` axes."""
        leaves, structure = jax.tree.flatten(tree)
        return cls(structure, tuple([(leaf.shape[skip_axes:], leaf.dtype) for leaf in leaves]))

    def abstract(self, *leading: int) -> object:
        """The pytree with a `ShapeDtypeStruct` for each leaf, and these axes in front."""
        leaves = [jax.ShapeDtypeStruct(leading + shape, dtype) for shape, dtype in self.leaves]
        return jax.tree.unflatten(self.structure, leaves)


class Sizes(NamedTuple):
    """The bytes that the parts of one sample take."""

    machine: Machine
    problem: int
    working: int  # The problem and its state.
    inputs_and_outputs: int
    row: int  # One row of hints.
    state: object  # The state's shapes and dtypes.

    def of_batch(self, batch_size: int, rows: int) -> int:
        """The bytes of a batch with so many rows of hints, and of the states that make it."""
        return batch_size * (self.working + self.inputs_and_outputs + rows * self.row)

    def require(self, batch_size: int, rows: int, remedy: str, *, shown: str = "") -> None:
        """Refuses a batch of whole trajectories that passes the memory limit.

        The error gives `shown` as the number of rows, where `rows` is only part of the truth.
        """
        needed = self.of_batch(batch_size, rows)
        if memory.fits(needed):
            return
        name = self.machine.algorithm.name
        n = self.machine.num_nodes
        hints = f"with {shown or rows} rows of hints" if rows else "before any hint"
        memory.require(needed, f"A batch of {batch_size} for {name} on {n} nodes, {hints},", remedy)

    def require_chunk(self, batch_size: int, chunk_length: int, depth: int) -> None:
        """Refuses a chunk that passes the memory limit. Each lane holds `depth` problems."""
        solved = self.working + self.inputs_and_outputs
        name = self.machine.algorithm.name
        n = self.machine.num_nodes
        memory.require(
            batch_size * (depth * solved + chunk_length * (self.inputs_and_outputs + self.row)),
            f"A chunk of {chunk_length} rows and {batch_size} lanes for {name} on {n} nodes",
            "Use a shorter chunk, a smaller batch or a smaller length",
        )


def _cached_if_hashable(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Caches a function that traces, since tracing takes longer than a small batch does."""
    cached: Callable[..., _Result] = functools.lru_cache(2048)(function)

    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            hash(arguments)
        except TypeError:  # A sampler's distribution may hold a list.
            return function(*arguments, **keywords)
        return cached(*arguments, **keywords)

    return call


def sizes_of(machine: Machine, instance: SizedProblem) -> Sizes:
    """The sizes for problems like this one, whose leaves are arrays or their shapes and dtypes."""
    return _sizes_of(machine, Shapes.of(instance), uses_x64())


def abstract_problem(distribution: Distribution, remedy: str = "Use a smaller length") -> Any:
    """The shapes and dtypes of one problem."""
    # The draws come first: building and solving may make host constants as large as they are.
    request = f"One problem on {distribution.num_nodes} nodes"
    memory.require(8 * distribution.num_nodes, request, remedy)
    memory.require(8 * _count_words(distribution), request, remedy)
    return _abstract_problem(distribution, uses_x64())


@_cached_if_hashable
def _sizes_of(machine: Machine, shapes: Shapes, x64: bool) -> Sizes:
    """`x64` is there for the cache alone: the dtypes depend on it."""

    def sample(instance: SizedProblem) -> tuple[object, ...]:
        state = machine.init(instance)
        inputs_and_outputs = (machine.inputs(instance), machine.outputs(instance, state))
        return instance, state, inputs_and_outputs, machine.hints(instance, state)

    with jax.numpy_dtype_promotion("standard"):
        instance, state, inputs_and_outputs, row = jax.eval_shape(sample, shapes.abstract())
    return Sizes(
        machine,
        problem=memory.size_of(instance),
        working=memory.size_of((instance, state)),
        inputs_and_outputs=memory.size_of(inputs_and_outputs),
        row=memory.size_of(row),
        state=_without_mesh(state),
    )


@_cached_if_hashable
def _count_words(distribution: Distribution) -> int:
    return count_words(distribution.draw)


@_cached_if_hashable
def _abstract_problem(distribution: Distribution, x64: bool) -> object:
    def first_problem(keys: jax.Array) -> object:
        return jax.tree.map(lambda leaf: leaf[0], draw_keyed(distribution, keys))

    return _without_mesh(jax.eval_shape(first_problem, jax.ShapeDtypeStruct((1, 2), jnp.uint32)))


def _without_mesh(shapes: object) -> object:
    """Shapes and dtypes alone, without the mesh that happened to be set when they were found."""
    return Shapes.of(shapes).abstract()
