"""Runs an algorithm on the user's own problems, once they are known to be sound."""

import math
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from clrs_data.samplers.adjacency import edges_of, listed_on_host
from clrs_data.samplers.engine import (
    Algorithm,
    Machine,
    Runner,
    SizedProblem,
    Sizes,
    require_edge_list,
    sizes_of,
)
from clrs_data.samplers.runtime import checks, exact_arithmetic, from_cpu
from clrs_data.samplers.sources._problems import algorithm_of
from clrs_data.samplers.sources._task import Task, setup_of
from clrs_data.samplers.sources._trace_arguments import (
    build_problem,
    checked_arguments,
    split_batch,
)
from clrs_data.samplers.sources._trace_graphs import AUTO, has_networkx
from clrs_data.samplers.sources._values import require_no_overflow
from clrs_data.specs import Feedback, Type, count_node_axes


def trace(
    name: str | Task,
    /,
    *,
    max_steps: int | None = None,
    hints: bool = True,
    sparse: bool = False,
    weight_attribute: str | None = AUTO,
    **problem: object,
) -> Feedback:
    """Runs an algorithm on your own problem, or on a batch of problems of one size.

    It computes in float64 on the CPU. In `A`, 0 or a masked entry is no edge. A string has at most
    four letters, which are numbered in sorted order. optimal_bst's `p` has one entry fewer than
    `q`, or ends in 0.

    A NetworkX graph's nodes are numbered in ascending order, so `s` is
    `sorted(graph).index(label)`, or the label itself if that is a tuple or a string. A missing
    weight is 1. A graph with two readings is refused, and so, except in a flow, are weights of 0
    and parallel edges.

    Every algorithm refuses NaN, infinity, empty or ragged arrays, masked entries outside `A`,
    values or hints past float32's range, integers that float64 would round, and subnormal numbers
    that would tie. A graph algorithm refuses a matrix that is not square, a source out of range,
    and a weight that is 0 in float32. These are refused too:

    - An asymmetric matrix, by articulation_points, bridges, mst_kruskal, mst_prim, eccentricity,
      fast_mis and vertex_cover.
    - A negative weight, by bfs, dijkstra, mst_kruskal and edmonds_karp, and on a node by
      vertex_cover.
    - A negative cycle, by floyd_warshall, and by bellman_ford if the source reaches it. Both also
      refuse a cycle within rounding of zero that float64 would take for a shortcut, as in
      `0.5 + 0.2 - 0.2 < 0.5`. Small whole numbers are safe.
    - Any cycle, a self loop included, by topological_sort and dag_shortest_paths.
    - A sink that is the source, by edmonds_karp.
    - A `randomness` that does not give each round's column twice, by fast_mis.
    - Anything but unit edges from node 0 to left nodes, on to higher-numbered right nodes, and on
      to the last node, by bipartite_matching.
    - Unsorted keys, by binary_search and parallel_search.
    - Negative values, and a product of sizes that underflows, by matrix_chain_order and
      optimal_bst.
    - An activity that finishes before it starts, by activity_selector.
    - Deadlines that are not whole numbers from 1, and negative penalties, by task_scheduling and
      optimal_task_scheduling.
    - Weights or a capacity that are not whole, anything negative, and a table over the memory
      limit, by knapsack.
    - A pattern that is absent from the text, by the matchers.
    - Duplicate points, and three within 1e-12 radians of a line, by graham_scan and jarvis_march.
    - Other than four points, by segments_intersect.
    - Points so close that products of their distances underflow, by the geometry algorithms.

    Args:
      name: The algorithm. A `Task` stands for its algorithm, its `sparse` and its `transform`.
      max_steps: `T`, as in `Task.sample`. By default, the longest trajectory's length.
      hints: If false, `hints` is empty and memory does not depend on the lengths.
      sparse: Whether to give edge probes `[B, E]`, as a sparse task does.
      weight_attribute: The attribute of a NetworkX graph's edges that holds their weights, or None
        for weights of 1. By default it is "weight", or in a flow "capacity". A graph that lacks
        that one and has other numbers on its edges is refused, if the algorithm uses weights.
      **problem: Lists or arrays, named after the input probes: `key`, `A`, `x`, `y` and so on. A
        source `s` is a node's index. The matchers take `text` and `pattern`, and lcs_length `x`
        and `y`, as strings or as symbols from 0 to 3. An argument with one more axis in front is
        a batch, and the others are repeated to match. A graph `A` may also be a SciPy sparse matrix
        or a NetworkX graph. Nothing is modified.

    Returns:
      Inputs and outputs `[B, ...]`, hints `[T, B, ...]`, lengths `[B]`. One problem gives `B = 1`.

    Raises:
      ValueError: Naming the precondition that a problem fails.

    Examples:
      >>> cd.trace("quicksort", key=[3, 1, 2]).probe("pred").data.tolist()
      [[2, 1, 1]]
    """
    sparse = checks.flag("sparse", sparse)
    if isinstance(name, Task) and setup_of(name).is_sparse:
        sparse = True
    feedback = traced(
        algorithm_of(name), problem, max_steps, hints, sparse, weight_attribute=weight_attribute
    )
    feedback = from_cpu(feedback)
    return name.transform(feedback) if isinstance(name, Task) else feedback


def traced(
    algorithm: Algorithm,
    problem: Mapping[str, object],
    max_steps: int | None = None,
    hints: bool = True,
    sparse: bool = False,
    precise: bool = False,
    weight_attribute: str | None = AUTO,
) -> Feedback:
    """As `trace`, with the result left on the CPU. With `precise` its scalars are float64."""
    hints = checks.flag("hints", hints)
    if sparse:
        require_edge_list(algorithm)
    _require_usable_attribute(weight_attribute, problem)
    least, most = _row_bounds(max_steps, hints)
    remedy = _remedy(algorithm, hints, sparse)
    arguments = checked_arguments(algorithm, problem)
    samples = split_batch(arguments, problem)

    problems = []
    for number, sample in enumerate(samples):
        try:
            problems.append(build_problem(algorithm, arguments, sample, sparse, weight_attribute))
            if number == 0 and not sparse:
                # The memory limit comes before the preconditions, which can take long.
                runner = Runner(_sizes_of(algorithm, problems[0], precise), remedy)
                runner.require(len(samples), least)
                if most == math.inf:
                    runner.require_plausible()
            _require_same_shapes(problems[0], problems[-1])
            for precondition in algorithm.preconditions:
                precondition(problems[-1])
        except ValueError as error:
            where = f", problem {number}" if len(samples) > 1 else ""
            raise ValueError(f"{algorithm.name}{where}: {error}") from None
    if sparse:  # Trajectories may be far shorter than `n`, so only the run can tell their memory.
        problems = _with_edge_lists(problems, algorithm.two_way)
        runner = Runner(_sizes_of(algorithm, problems[0], precise), remedy)

    batch = jax.tree.map(lambda *leaves: np.stack(leaves), *problems)
    feedback = runner.run(batch, least, most)
    require_no_overflow(algorithm.name, feedback)
    return feedback


def _require_usable_attribute(weight_attribute: object, problem: Mapping[str, object]) -> None:
    if not isinstance(weight_attribute, str | None):
        raise TypeError(f"weight_attribute must be a name or None, got {weight_attribute!r}.")
    if weight_attribute != AUTO and not any(map(has_networkx, problem.values())):
        raise ValueError("weight_attribute is for a NetworkX graph, and there is none. Drop it.")


def _row_bounds(max_steps: int | None, hints: bool) -> tuple[int, float]:
    """The fewest and the most rows of hints that the result may have."""
    if not hints:
        return 0, 0
    if max_steps is None:
        return 0, math.inf
    rows = checks.integer("max_steps", max_steps, 1)
    return rows, rows


def _remedy(algorithm: Algorithm, hints: bool, sparse: bool) -> str:
    """The advice for a trace that would pass the memory limit."""
    ways = ["Trace fewer or smaller problems"]
    if hints:
        ways.append("leave out the hints")
    if algorithm.takes_edge_list and not sparse:
        ways.append("use sparse=True")
    return ", or ".join(ways)


def _with_edge_lists(problems: list[Any], two_way: bool) -> list[object]:
    """The problems with edge lists of one length in place of their CSR arrays."""
    graphs = listed_on_host([problem.A for problem in problems], two_way)
    return [problem._replace(A=graph) for problem, graph in zip(problems, graphs, strict=True)]


def _sizes_of(algorithm: Algorithm, problem: object, precise: bool) -> Sizes:
    """The bytes that a problem like this one takes, and the machine for it."""
    is_sparse = edges_of(problem) is not None
    with exact_arithmetic():
        n = _count_nodes(algorithm, problem)
        machine = Machine(algorithm, n, sparse=is_sparse, precise=precise)
        return sizes_of(machine, SizedProblem(jax.tree.map(np.asarray, problem)))


def _count_nodes(algorithm: Algorithm, problem: object) -> int:
    """A problem's number of nodes, on which its graph and all its inputs must agree."""
    edges = edges_of(problem)
    if edges is None:
        counts = {}
        # Where no one field gives the size, as with two strings, each entry of each is a node.
        guess = sum(len(leaf) for leaf in jax.tree.leaves(problem) if np.ndim(leaf))
    else:
        counts = {"A": len(edges)}
        guess = len(edges)
    sized = Machine(algorithm, guess).sized(SizedProblem(problem))
    with jax.numpy_dtype_promotion("standard"):
        inputs = jax.eval_shape(sized.inputs, problem)
    for name, (_, location, type_) in algorithm.spec.items():
        has_node_axis = count_node_axes(location, type_, edges is not None) > 0
        if name in inputs and has_node_axis and type_ != Type.MASK_ONE:
            counts[name] = len(inputs[name])
    if "adj" in algorithm.spec and hasattr(problem, "A"):  # `adj` is filled in from it.
        counts["A"] = len(problem.A)
    if len(set(counts.values())) != 1:
        raise ValueError(f"The numbers of nodes differ: {counts}. Give one value per node.")
    return max(counts.values())


def _require_same_shapes(first: object, other: object) -> None:
    expected = [np.shape(leaf) for leaf in jax.tree.leaves(first)]
    found = [np.shape(leaf) for leaf in jax.tree.leaves(other)]
    if found != expected:
        raise ValueError(
            f"Its arrays have shapes {found}, and the first problem's {expected}. "
            "A batch has one size; trace the others separately."
        )
