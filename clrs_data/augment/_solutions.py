"""Many right answers to one problem, by breaking ties at random."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
from jax import Array, lax

from clrs_data.augment._keys import TIES, each_sample, problems_program
from clrs_data.augment._relabelling import relabel, restore
from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.engine import SizedProblem
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import (
    Task,
    checked_problems,
    fields_of,
    posed_of,
    sample_bytes,
    setup_of,
)
from clrs_data.specs import DataPoint, Feedback


def solutions(task: Task, problems: Mapping[str, Any], key: Array, k: int) -> dict[str, Array]:
    """`k` answers to each problem, with ties broken at random: outputs `[k, B, ...]` by name.

    It takes the tasks that `relabel` does. Ties come from unweighted graphs or `weight_levels`.
    """
    fields, k = checked_problems(task, problems), checks.integer("k", k, 1)
    count = len(next(iter(fields.values())))
    memory.require(
        k * count * sample_bytes(task, 0), f"{k} solutions of {count} problems", "Lower k"
    )
    return _solutions(fields, key, task=task, k=k)


def parent_frequencies(parents: Array, node_mask: Array | None = None) -> Array:
    """How often each node has each parent, `[B, n, n]`, among pointers `[k, B, n]`."""
    if parents.ndim != 3 or parents.dtype.kind not in "iu":
        raise TypeError(
            f"parents must be integers [k, B, n], got {parents.dtype}{list(parents.shape)}."
        )
    _, count, n = parents.shape
    memory.require(4 * count * n * n, f"The frequencies on {n} nodes", "Use a smaller batch")
    shares = one_hot(parents, n).mean(0)
    return shares if node_mask is None else shares * (node_mask > 0)[..., None]


@functools.partial(problems_program, batch_axis=1)
def _solutions(fields: dict[str, Array], key: Array, *, task: Task, k: int) -> dict[str, Array]:
    def solution(number: Array) -> dict[str, Array]:
        own_key = threefry.fold_in(threefry.from_jax_key(key), number)
        relabelled, order = relabel(task, fields, own_key)
        batch = _run(task, relabelled, own_key)
        return {probe.name: probe.data for probe in restore(batch, order).outputs}

    return lax.map(solution, indices(k))


def _run(task: Task, fields: dict[str, Array], key: Array) -> Feedback:
    """Renumbering decides every tie between nodes. Those between edges need noise on the edges."""
    machine, posed = setup_of(task).machine, posed_of(task, fields)
    *_, noisy_problem, noisy_outputs = machine.algorithm.augmentation

    def draw(random: Any, posed: SizedProblem) -> Array:
        return random.uniform(as_graph(posed.problem.A).weights.shape)

    def repicked(posed: SizedProblem, outputs: tuple[DataPoint, ...], noise: Array) -> Any:
        given = {probe.name: probe.data for probe in outputs}
        chosen = noisy_outputs(posed.problem, given, noise)  # type: ignore[misc]
        return tuple(machine.probe(posed, name, chosen[name]) for name in given)

    noise: Any = each_sample(key, TIES, draw, posed) if noisy_problem or noisy_outputs else None
    if noisy_problem:
        fields = fields | fields_of(jax.vmap(noisy_problem)(posed.problem, noise))
    batch = task.run(fields, hints=False)
    if noisy_outputs:
        return batch._replace(outputs=jax.vmap(repicked)(posed, batch.outputs, noise))
    return batch
