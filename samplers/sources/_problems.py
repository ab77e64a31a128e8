"""A task's problems, in the forms that the augmentations work on."""

import dataclasses
from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, listed, map_edges
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm, SizedProblem
from clrs_data.samplers.sources import _fields
from clrs_data.samplers.sources._task import Task, setup_of


def algorithm_of(algorithm: str | Task) -> Algorithm:
    """The algorithm that a name or a task stands for."""
    if isinstance(algorithm, Task):
        return setup_of(algorithm).algorithm
    return registry.lookup(algorithm)


def checked_problems(task: Task, problems: Mapping[str, object]) -> dict[str, Array]:
    """A user's problems, with their shapes checked, in the order and dtypes of `task.problems`."""
    like = setup_of(task).drawn_shapes
    draw, _ = _fields.from_fields(problems, like)
    return _fields.to_fields(jax.tree.map(lambda x, one: jnp.asarray(x, one.dtype), draw, like))


def sizes_in(task: Task, fields: Mapping[str, Array]) -> Array:
    """How many nodes each problem has, `[B]`."""
    sizes = setup_of(task).real_nodes(fields.get("length"))
    if sizes is not None:
        return sizes
    count = len(next(iter(fields.values())))
    return jnp.full(count, task.num_nodes, jnp.int32)


def posed_of(task: Task, fields: Mapping[str, Array], extra: int = 0) -> SizedProblem:
    """Problems as a machine takes them. Each has `extra` more nodes than one of the task's."""
    setup = setup_of(task)
    machine = dataclasses.replace(setup.machine, num_nodes=task.num_nodes + extra)
    like = setup.drawn_shapes.problem
    leaves = [fields[name] for name in _fields.by_name(like)]
    problem = jax.tree.unflatten(jax.tree.structure(like), leaves)
    sizes = None
    if setup.mixture:
        sizes = sizes_in(task, {"length": fields["length"] - extra}) + extra

    def prepare(sized: SizedProblem) -> SizedProblem:
        n = machine.num_nodes if sized.n is None else sized.n

        def sort(edges: Edges) -> Edges:
            capacity = len(edges.senders)
            ordered, _ = listed(edges, machine.num_nodes, n, capacity, machine.algorithm.two_way)
            return ordered

        indexed = machine.indexed(map_edges(sort, sized.problem))
        return machine.cleared(SizedProblem(indexed, sized.n))

    return jax.vmap(prepare)(SizedProblem(problem, sizes))


def fields_of(problem: object) -> dict[str, Array]:
    """A problem's arrays by name, as `Task.run` takes them."""
    return _fields.by_name(problem)
