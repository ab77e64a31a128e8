"""Runs an algorithm on the user's own problems, once they are known to be sound."""

import inspect
import math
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
from clrs_data.samplers.sources._task import Task
from clrs_data.samplers.sources._trace_arguments import arguments_of, posed, unbatched
from clrs_data.specs import Feedback, Type, count_node_axes

_DEFAULTS = {"max_steps": None, "hints": True, "sparse": False}


def trace(
    name: str | Task,
    /,
    *,
    max_steps: int | None = None,
    hints: bool = True,
    sparse: bool = False,
    **problem: Any,
) -> Feedback:
    """Runs an algorithm on your own problem, or on a batch of problems of one size.

    Args:
      name: The algorithm. A `Task` stands for its algorithm, its `sparse` and its `transform`.
      max_steps: `T`, as in `Task.sample`. By default, the longest trajectory's length.
      hints: If false, `hints` is empty and memory does not depend on the lengths.
      sparse: Whether to give edge probes `[B, E]`, as a sparse task does.
      **problem: Lists or arrays, named after the input probes: `key`, `A`, `x`, `y` and so on. A
        source `s` is a node's index. The matchers take `text` and `pattern`, and lcs_length `x`
        and `y`, as strings or as symbols from 0 to 3. An argument with one more axis in front is
        a batch, and the others are repeated to match. A graph `A` may also be a SciPy sparse matrix
        or a NetworkX graph, whose nodes are numbered in ascending order. Nothing is modified.

    Returns:
      Inputs and outputs `[B, ...]`, hints `[T, B, ...]`, lengths `[B]`. One problem gives `B = 1`.

    Raises:
      ValueError: Naming the precondition that a problem fails.

    Examples:
      >>> cd.trace("quicksort", key=[3, 1, 2]).probe("pred").data.tolist()
      [[2, 1, 1]]
    """
    algorithm = algorithm_of(name)
    options: dict[str, Any] = {"max_steps": max_steps, "hints": hints, "sparse": sparse}
    for field in options.keys() & inspect.signature(algorithm.problem).parameters:
        problem[field], options[field] = options[field], _DEFAULTS[field]  # The user's field wins.
    if not isinstance(name, Task):
        return from_cpu(traced(algorithm, problem, **options))
    options["sparse"] = options["sparse"] or name.num_edges is not None
    return name.transform(from_cpu(traced(algorithm, problem, **options)))


def traced(
    algorithm: Algorithm,
    problem: dict[str, Any],
    max_steps: int | None = None,
    hints: bool = True,
    sparse: bool = False,
    precise: bool = False,
) -> Feedback:
    """As `trace`, on the CPU. With `precise` its scalars are float64."""
    name, hints = algorithm.name, checks.flag("hints", hints)
    if checks.flag("sparse", sparse):
        require_edge_list(algorithm)
    least = 0 if max_steps is None or not hints else checks.integer("max_steps", max_steps, 1)
    most = (least or math.inf) if hints else 0
    remedy = "Trace fewer or smaller problems" + ", or leave out the hints" * bool(hints)
    remedy += ", or use sparse=True" * (algorithm.takes_edge_list and not sparse)
    arguments = arguments_of(algorithm, problem)
    samples = unbatched(arguments, problem)
    problems = []
    for number, sample in enumerate(samples):
        try:
            problems.append(posed(algorithm, arguments, sample, sparse))
            if number == 0 and not sparse:
                runner = Runner(_sizes_of(algorithm, problems[0], precise), remedy)
                runner.require(len(samples), least)
                if most == math.inf:
                    runner.require_plausible()
            _require_same_shapes(problems[0], problems[-1])
            for precondition in algorithm.preconditions:
                precondition(problems[-1])
        except ValueError as error:
            where = f", problem {number}" if len(samples) > 1 else ""
            raise ValueError(f"{name}{where}: {error}") from None
    if sparse:  # Its trajectories may be far shorter than `n`, so only a run can tell.
        graphs = listed_on_host([each.A for each in problems], algorithm.two_way)
        problems = [each._replace(A=graph) for each, graph in zip(problems, graphs, strict=True)]
        runner = Runner(_sizes_of(algorithm, problems[0], precise), remedy)
    batch = jax.tree.map(lambda *leaves: np.stack(leaves), *problems)
    feedback = runner.run(batch, least, most)
    for probe in (*feedback.features.hints, *feedback.outputs):
        if not np.isfinite(probe.data).all():
            raise ValueError(f"{name}: {probe.name!r} overflows float32. Scale the values down.")
    return feedback


def _sizes_of(algorithm: Algorithm, problem: Any, precise: bool) -> Sizes:
    sparse = (edges := edges_of(problem)) is not None
    on_nodes = [
        name
        for name, (_, location, type_) in algorithm.spec.items()
        if count_node_axes(location, type_, sparse) and type_ != Type.MASK_ONE
    ]
    # Inputs that are not shaped by one field have a node for each entry of them all.
    entries = sum(len(leaf) for leaf in jax.tree.leaves(problem) if np.ndim(leaf))
    counts = {} if edges is None else {"A": len(edges)}
    guess = Machine(algorithm, counts.get("A", entries))
    with exact_arithmetic():
        with jax.numpy_dtype_promotion("standard"):
            inputs = jax.eval_shape(guess.sized(SizedProblem(problem)).inputs, problem)
        counts |= {name: len(inputs[name]) for name in on_nodes if name in inputs}
        if len(set(counts.values())) != 1:
            raise ValueError(f"The numbers of nodes differ: {counts}. Give one value per node.")
        return sizes_of(
            Machine(algorithm, max(counts.values()), sparse=sparse, precise=precise),
            SizedProblem(jax.tree.map(np.asarray, problem)),
        )


def _require_same_shapes(first: Any, other: Any) -> None:
    shapes = [[np.shape(leaf) for leaf in jax.tree.leaves(each)] for each in (first, other)]
    if shapes[0] != shapes[1]:
        raise ValueError(
            f"Its arrays have shapes {shapes[1]}, and the first problem's {shapes[0]}. "
            "A batch has one size; trace the others separately."
        )
