"""Many right answers to one problem, by breaking ties at random."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from clrs_data.augment._per_sample import (
    Fields,
    Purpose,
    batch_size_of,
    map_with_random,
    problems_program,
)
from clrs_data.augment._relabelling import relabel, restore
from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.engine import SizedProblem
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.samplers.random import Random, threefry
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import (
    Task,
    checked_problems,
    fields_of,
    posed_of,
    require_task,
    sample_bytes,
    setup_of,
)
from clrs_data.specs import Feedback, Trajectory, as_array


def solutions(
    task: Task, problems: Mapping[str, ArrayLike], key: Array, k: int
) -> dict[str, Array]:
    """Several right answers to each problem, with ties broken at random.

    Each answer comes from a run on a random renumbering. In bfs and bellman_ford each node also
    picks among its tied parents on its own, and mst_kruskal takes equal edges in a random order. So
    every answer that some way of breaking ties gives can come up.

    Weighted graphs have ties only with `weight_levels`.

    Args:
      task: Any task that `relabel` takes.
      problems: As `task.problems` gives them.
      key: A JAX key.
      k: The number of answers to each problem.

    Returns:
      The outputs `[k, B, ...]` by name.
    """
    require_task(task)
    fields = checked_problems(task, problems)
    k = checks.integer("k", k, 1)
    count = batch_size_of(fields)
    needed = k * count * sample_bytes(task, 0)
    memory.require(needed, f"{k} solutions of {count} problems", "Lower k")
    return _solutions(fields, key, task=task, k=k)


def parent_frequencies(parents: ArrayLike, node_mask: ArrayLike | None = None) -> Array:
    """The share of solutions in which each node has each parent.

    Args:
      parents: Pointers `[k, B, n]`, as from `solutions`.
      node_mask: `[B, n]`. The rows of the padding are then zero.

    Returns:
      Shares `[B, n, n]`, by node and then parent. A node that ever has the -1 of a stopped run for
      its parent has NaN.
    """
    parents = jnp.asarray(as_array(parents))
    if parents.ndim != 3 or parents.dtype.kind not in "iu":
        raise TypeError(
            f"parents must be integers [k, B, n], got {parents.dtype}{list(parents.shape)}."
        )
    _, count, n = parents.shape
    memory.require(4 * count * n * n, f"The frequencies on {n} nodes", "Use a smaller batch")
    is_void = (parents < 0).any(axis=0)
    shares = jnp.where(is_void[..., None], jnp.nan, one_hot(parents, n).mean(axis=0))
    if node_mask is None:
        return shares
    return jnp.where(as_array(node_mask)[..., None] > 0, shares, 0)


@problems_program(batch_axis=1)
def _solutions(fields: Fields, key: Array, *, task: Task, k: int) -> dict[str, Array]:
    def solution(number: Array) -> dict[str, Array]:
        solution_key = threefry.fold_in(threefry.from_jax_key(key), number)
        relabelled, order = relabel(task, fields, solution_key)
        feedback = _run_with_edge_noise(task, relabelled, solution_key)
        return {probe.name: probe.data for probe in restore(feedback, order).outputs}

    return lax.map(solution, indices(k))


def _run_with_edge_noise(task: Task, fields: Fields, key: Array) -> Feedback:
    """Solves problems with ties between edges decided by noise, which renumbering cannot do."""
    machine = setup_of(task).machine
    noisy_problem = machine.algorithm.augmentation.noisy_problem
    noisy_outputs = machine.algorithm.augmentation.noisy_outputs
    if noisy_problem is None and noisy_outputs is None:
        return task.run(fields, hints=False)

    def draw_noise(random: Random, sized: SizedProblem) -> Array:
        return random.uniform(as_graph(sized.problem.A).weights.shape)

    problems = posed_of(task, fields)
    noise = map_with_random(key, Purpose.TIES, draw_noise, problems)
    if noisy_problem is not None:
        fields = fields | fields_of(jax.vmap(noisy_problem)(problems.problem, noise))
    feedback = task.run(fields, hints=False)
    if noisy_outputs is None:
        return feedback

    def choose_again(sized: SizedProblem, outputs: Trajectory, noise: Array) -> Trajectory:
        values = {probe.name: probe.data for probe in outputs}
        choices = noisy_outputs(sized.problem, values, noise)
        return tuple(machine.probe(sized, name, choices[name]) for name in values)

    outputs = jax.vmap(choose_again)(problems, feedback.outputs, noise)
    return feedback._replace(outputs=outputs)
