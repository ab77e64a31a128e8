"""The sizes of an algorithm's arrays, worked out without making any."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.random import Distribution, count_words, draw_keyed
from clrs_data.samplers.runtime import memory

_REMEDY = "Use a smaller batch, or a Task with chunks, hints=False or a lower max_steps"


class Sizes(NamedTuple):
    """Bytes for one sample."""

    machine: Machine
    problem: int
    working: int  # The problem and its state.
    inputs_and_outputs: int
    row: int

    def require(self, batch_size: int, rows: int) -> None:
        """Refuses a batch of whole trajectories that passes the memory limit."""
        name, n = self.machine.algorithm.name, self.machine.num_nodes
        memory.require(
            batch_size * (self.working + self.inputs_and_outputs + rows * self.row),
            f"A batch of {batch_size} for {name} on {n} nodes, with {rows} rows of hints,",
            _REMEDY,
        )

    def require_one(self) -> None:
        """Refuses at once a size that is too large to be worth running for its true length."""
        self.require(1, min(self.machine.max_steps, self.machine.num_nodes))

    def require_chunk(self, batch_size: int, chunk_length: int, window: int) -> None:
        solved = self.working + self.inputs_and_outputs
        name, n = self.machine.algorithm.name, self.machine.num_nodes
        memory.require(
            batch_size * (window * solved + chunk_length * (self.inputs_and_outputs + self.row)),
            f"A chunk of {chunk_length} rows and {batch_size} lanes for {name} on {n} nodes",
            "Use a shorter chunk or a smaller batch",
        )


def sizes_of(machine: Machine, problem: Any) -> Sizes:
    def everything(problem: Any) -> Any:
        state = machine.init(problem)
        io = machine.inputs(problem), machine.outputs(problem, state)
        return problem, (problem, state), io, machine.hints(problem, state)

    with jax.numpy_dtype_promotion("standard"):
        return Sizes(machine, *map(memory.size_of, jax.eval_shape(everything, problem)))


def abstract_problem(distribution: Distribution) -> Any:
    """The shapes and dtypes of one problem."""

    def first_problem(keys: jax.Array) -> Any:
        return jax.tree.map(lambda leaf: leaf[0], draw_keyed(distribution, keys))

    # The draws come first: building and solving may make host constants as large as they are.
    request = f"One problem on {distribution.num_nodes} nodes"
    memory.require(8 * distribution.num_nodes, request, "Use a smaller length")
    memory.require(8 * count_words(distribution.draw), request, "Use a smaller length")
    return jax.eval_shape(first_problem, jax.ShapeDtypeStruct((1, 2), jnp.uint32))
