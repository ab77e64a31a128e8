"""The sizes of an algorithm's arrays, worked out without making any."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.random import Distribution, count_words, draw_keyed
from clrs_data.samplers.runtime import memory, uses_x64


class Sizes(NamedTuple):
    """Bytes for one sample."""

    machine: Machine
    problem: int
    working: int  # The problem and its state.
    inputs_and_outputs: int
    row: int
    state: Any  # Its shapes and dtypes.

    def of_batch(self, batch_size: int, rows: int) -> int:
        return batch_size * (self.working + self.inputs_and_outputs + rows * self.row)

    def require(self, batch_size: int, rows: int, remedy: str, *, shown: str = "") -> None:
        """Refuses a batch of whole trajectories that passes the memory limit."""
        if not memory.fits(needed := self.of_batch(batch_size, rows)):
            name, n = self.machine.algorithm.name, self.machine.num_nodes
            hints = f"with {shown or rows} rows of hints" if rows else "before any hint"
            memory.require(
                needed, f"A batch of {batch_size} for {name} on {n} nodes, {hints},", remedy
            )

    def require_chunk(self, batch_size: int, chunk_length: int, depth: int) -> None:
        solved = self.working + self.inputs_and_outputs
        name, n = self.machine.algorithm.name, self.machine.num_nodes
        memory.require(
            batch_size * (depth * solved + chunk_length * (self.inputs_and_outputs + self.row)),
            f"A chunk of {chunk_length} rows and {batch_size} lanes for {name} on {n} nodes",
            "Use a shorter chunk, a smaller batch or a smaller length",
        )


def _remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    """Tracing takes longer than a small batch does."""
    cached = functools.lru_cache(2048)(function)

    def call(*arguments: Any) -> Any:
        try:
            hash(arguments)
        except TypeError:  # A sampler's distribution may hold a list.
            return function(*arguments)
        return cached(*arguments)

    return call


def sizes_of(machine: Machine, posed: SizedProblem) -> Sizes:
    """For problems like this one, whose leaves are arrays or their shapes and dtypes."""
    leaves, structure = jax.tree.flatten(posed)
    kinds = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
    return _sizes_of(machine, structure, kinds, uses_x64())


def abstract_problem(distribution: Distribution, remedy: str = "Use a smaller length") -> Any:
    """The shapes and dtypes of one problem."""
    # The draws come first: building and solving may make host constants as large as they are.
    request = f"One problem on {distribution.num_nodes} nodes"
    memory.require(8 * distribution.num_nodes, request, remedy)
    memory.require(8 * _count_words(distribution), request, remedy)
    return _abstract_problem(distribution, uses_x64())


@_remembered
def _sizes_of(machine: Machine, structure: Any, kinds: tuple[Any, ...], x64: bool) -> Sizes:
    def everything(posed: SizedProblem) -> Any:
        state = machine.init(posed)
        io = machine.inputs(posed), machine.outputs(posed, state)
        return posed, (posed, state), io, machine.hints(posed, state)

    posed = jax.tree.unflatten(structure, [jax.ShapeDtypeStruct(*kind) for kind in kinds])
    with jax.numpy_dtype_promotion("standard"):
        parts = jax.eval_shape(everything, posed)
    problem, working, io, row = map(memory.size_of, parts)
    return Sizes(machine, problem, working, io, row, state=_plain(parts[1][1]))


@_remembered
def _count_words(distribution: Distribution) -> int:
    return count_words(distribution.draw)


@_remembered
def _abstract_problem(distribution: Distribution, x64: bool) -> Any:
    def first_problem(keys: jax.Array) -> Any:
        return jax.tree.map(lambda leaf: leaf[0], draw_keyed(distribution, keys))

    return _plain(jax.eval_shape(first_problem, jax.ShapeDtypeStruct((1, 2), jnp.uint32)))


def _plain(shapes: Any) -> Any:
    """Without the mesh that happened to be set when they were found."""
    return jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype), shapes)
