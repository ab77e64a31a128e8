"""A task's problems, as the augmentations take them apart."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import listed, map_edges
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm, SizedProblem
from clrs_data.samplers.sources import _fields
from clrs_data.samplers.sources._task import Task, setup_of


def algorithm_of(algorithm: str | Task) -> Algorithm:
    if isinstance(algorithm, Task):
        return setup_of(algorithm).algorithm
    return registry.lookup(algorithm)


def checked_problems(task: Task, problems: Mapping[str, Any]) -> dict[str, Array]:
    """In the order and the dtypes of `task.problems`."""
    like = setup_of(task).drawn_shapes
    drawn, _ = _fields.from_fields(problems, like)
    return _fields.to_fields(jax.tree.map(lambda x, one: jnp.asarray(x, one.dtype), drawn, like))


def sizes_in(task: Task, fields: Mapping[str, Array]) -> Array:
    """How many nodes each problem has, `[B]`."""
    sizes = setup_of(task).real_nodes(fields.get("length"))
    return (
        jnp.full(len(next(iter(fields.values()))), task.num_nodes, jnp.int32)
        if sizes is None
        else sizes
    )


def posed_of(task: Task, fields: Mapping[str, Array], extra: int = 0) -> SizedProblem:
    """As a machine takes them. With `extra`, they have so many more nodes than the task's."""
    setup = setup_of(task)
    like = setup.drawn_shapes.problem
    problem = jax.tree.unflatten(
        jax.tree.structure(like), [fields[x] for x in _fields.by_name(like)]
    )
    machine = dataclasses.replace(setup.machine, num_nodes=task.num_nodes + extra)
    n = None if setup.mixture is None else setup.real_nodes(fields["length"] - extra) + extra  # type: ignore[operator]

    def one(posed: SizedProblem) -> SizedProblem:
        real, two_way = machine.num_nodes if posed.n is None else posed.n, machine.algorithm.two_way
        problem = map_edges(
            lambda x: listed(x, machine.num_nodes, real, len(x.senders), two_way)[0], posed.problem
        )
        return machine.cleared(SizedProblem(machine.indexed(problem), posed.n))

    return jax.vmap(one)(SizedProblem(problem, n))


def fields_of(problem: Any) -> dict[str, Array]:
    return _fields.by_name(problem)
