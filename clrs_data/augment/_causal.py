"""Hint-ReLIC's augmentation (Bevilacqua et al., 2023): more nodes, and the same hints."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from clrs_data._batches import Frame, where_entries
from clrs_data.augment._per_sample import (
    Fields,
    Purpose,
    batch_size_of,
    map_with_random,
    problems_program,
)
from clrs_data.samplers.engine import Growing, Grown, Machine, Probes, SizedProblem, drivers
from clrs_data.samplers.ops import appended, indices, varying_like
from clrs_data.samplers.random import Random
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import (
    Task,
    algorithm_of,
    checked_problems,
    posed_of,
    require_task,
    sample_bytes,
    setup_of,
)
from clrs_data.specs import Trajectory

_RULES = ("exact", "paper")
_BYTES_PER_EDGE = 12


def contrasted_hints(task: Task) -> tuple[str, ...]:
    """The names of the task's hints that `causal` keeps equal on the old nodes.

    A `pred_h` that `pred_as_input` has made an input is not among them, so there may be none.
    """
    algorithm = algorithm_of(task)
    names = algorithm.augmentation.contrasted_hints
    if not names:
        raise ValueError(f"Hint-ReLIC has no augmentation for {algorithm.name}. Try relabel.")
    spec = task.spec if isinstance(task, Task) else algorithm.spec
    return tuple(name for name in names if name in spec)


def causal(
    task: Task,
    problems: Mapping[str, ArrayLike],
    key: Array,
    extra: int = 1,
    *,
    rule: str = "exact",
) -> tuple[Fields, Array]:
    """The problems with more nodes, which leave some hints of the old nodes unchanged for a while.

    The task that runs the larger problems has each length raised by `extra`. For one length or
    several, that is `task.replace(length=np.add(task.length, extra))`. A task that lacks
    one of those lengths refuses the problems, or inside `jit` gives void samples, with a NaN loss.

    | Algorithms | The new nodes | Contrasted hints |
    |---|---|---|
    | articulation_points, bridges | Attached | `pi_h` |
    | strongly_connected_components | Attached | `scc_id_h`, `color`, `s_prev` |
    | topological_sort | Attached | `topo_h`, `color`, `s_prev` |
    | bfs, bellman_ford, dijkstra, mst_prim | Apart | `pi_h` |
    | dag_shortest_paths | Apart | `pi_h`, `topo_h`, `color` |
    | floyd_warshall | Apart | `Pi_h` |
    | mst_kruskal | Apart | `pi` |
    | The four classic sorts | Keys at the end | `pred_h`, and heapsort's `parent` |
    | minimum, binary_search | Keys that keep the minimum, or the order | `pred_h` |

    In a graph the new nodes form a random subgraph. If that is attached, one random old node has an
    edge to each new node. Any other algorithm is refused.

    Where the new nodes change the first steps, as in quicksort, whose pivot is the last key, the
    exact `rows` is small, and may be 0.

    Args:
      task: The task of the problems.
      problems: As `task.problems` gives them.
      key: A JAX key.
      extra: The number of nodes to add. They come after the old ones.
      rule: Which rows to contrast. By "exact", the rows before the `contrasted_hints` first differ
        on the old nodes. By "paper", the whole run, though the hints of the sorts and mst_kruskal
        may differ. With attached nodes that rule stops where the search enters their old node.

    Returns:
      The larger problems, and `rows` `[B]`: how many of the first rows to contrast. It is at most
      the length of the shorter trajectory.
    """
    require_task(task)
    contrasted_hints(task)  # It refuses an algorithm that has no augmentation.
    if rule not in _RULES:
        raise ValueError(checks.unknown("rule", rule, _RULES))
    fields = checked_problems(task, problems)
    extra = checks.integer("extra", extra, 1, 2**31)
    needed = batch_size_of(fields) * _larger_sample_bytes(task, extra)
    memory.require(needed, f"Adding {extra} nodes", "Add fewer")
    larger, rows = _causal(fields, key, task=task, extra=extra, exact=rule == "exact")
    return {name: larger[name] for name in fields}, rows  # `jit` has sorted the names.


def _larger_sample_bytes(task: Task, extra: int) -> int:
    """A bound on the memory that a sample with `extra` more nodes takes."""
    growth = (1 + extra / task.num_nodes) ** 2
    new_edges = 0 if task.num_edges is None else extra**2  # Any two new nodes may be joined.
    return int(sample_bytes(task, 0) * growth) + _BYTES_PER_EDGE * new_edges


@problems_program()
def _causal(
    fields: Fields, key: Array, *, task: Task, extra: int, exact: bool
) -> tuple[Fields, Array]:
    problems = posed_of(task, fields)
    add_nodes = functools.partial(_add_nodes, task, extra)
    larger, is_last = map_with_random(key, Purpose.GROWTH, add_nodes, fields, problems)

    machine = setup_of(task).machine
    larger_machine = dataclasses.replace(machine, num_nodes=machine.num_nodes + extra)
    count_rows = jax.vmap(functools.partial(_count_rows, machine, larger_machine, exact))
    return larger, count_rows(problems, posed_of(task, larger, extra), None if exact else is_last)


def _add_nodes(
    task: Task, extra: int, random: Random, fields: Fields, sized: SizedProblem
) -> Grown:
    """One problem with `extra` more nodes: all of its fields, with `pos` and `length`."""
    algorithm = setup_of(task).machine.sized(sized)
    grow = algorithm.augmentation.grow
    assert grow is not None
    changed, is_last = grow(random, Growing(algorithm, task.options, sized.problem, fields, extra))
    if "pos" in fields:
        last = fields["pos"][algorithm.n - 1]
        later = last + (1 - last) * jnp.sort(random.uniform((extra,)))
        changed["pos"] = appended(fields["pos"], algorithm.n, later)
    if "length" in fields:
        changed["length"] = fields["length"] + extra
    return Grown(fields | changed, is_last)


class _PairOfRuns(NamedTuple):
    """A problem and its larger one, at the same step."""

    state: object
    larger_state: object
    rows: Array  # [] the rows to contrast so far
    goes_on: Array  # []


def _count_rows(
    machine: Machine,
    larger_machine: Machine,
    exact: bool,
    problem: SizedProblem,
    larger: SizedProblem,
    is_last: Callable[[Probes], Array] | None,
) -> Array:
    """The rows to contrast for one pair of problems, which run until the rule stops or one ends."""
    n = machine.num_nodes if problem.n is None else problem.n
    old_nodes = Frame(indices(machine.num_nodes) < n)
    names = machine.algorithm.augmentation.contrasted_hints

    def contrasted(hints: Trajectory) -> Trajectory:
        return tuple(hint for hint in hints if hint.name in names)

    def advance(runs: _PairOfRuns) -> _PairOfRuns:
        row_counts = jnp.asarray(True)
        if exact:
            hints = contrasted(machine.hints(problem, runs.state))
            larger_hints = contrasted(larger_machine.hints(larger, runs.larger_state))
            row_counts = _agree_on(old_nodes, hints, larger_hints)
        state, done = machine.advance(problem, runs.state)
        larger_state, larger_done = larger_machine.advance(larger, runs.larger_state)
        stops = done | larger_done | (runs.rows >= drivers.last_row(machine))
        if is_last is not None:
            stops |= is_last(machine.compact(problem, runs.state))
        return _PairOfRuns(state, larger_state, runs.rows + row_counts, row_counts & ~stops)

    start = _PairOfRuns(
        machine.init(problem), larger_machine.init(larger), jnp.int32(0), jnp.asarray(True)
    )
    start = varying_like(jax.tree.leaves(problem)[0], start)
    return lax.while_loop(lambda runs: runs.goes_on, advance, start).rows


def _agree_on(old_nodes: Frame, hints: Trajectory, larger_hints: Trajectory) -> Array:
    """Whether a row of hints and the larger problem's are equal on the old nodes."""
    agree = jnp.asarray(True)
    for hint, larger_hint in zip(hints, larger_hints, strict=True):
        old_part = larger_hint.data[tuple(slice(size) for size in hint.data.shape)]
        is_equal = where_entries(old_nodes.present(hint.location), hint.data == old_part, True)
        agree &= is_equal.all()
    return agree
