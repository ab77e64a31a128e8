"""Runs an algorithm on the user's own problems, once they are known to be sound."""

import inspect
import math
from typing import Any

import jax
import numpy as np

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm, Machine, Posed, Runner, Sizes, sizes_of
from clrs_data.samplers.runtime import checks, exact_arithmetic, from_cpu
from clrs_data.samplers.sources._trace_arguments import arguments_of, posed, unbatched
from clrs_data.specs import Feedback, Location, Type


def trace(
    name: str, /, *, max_steps: int | None = None, hints: bool = True, **problem: Any
) -> Feedback:
    """Runs an algorithm on your own problem, or on a batch of problems of one size.

    Args:
      name: The algorithm.
      max_steps: `T`, as in `Task.sample`. By default, the longest trajectory's length.
      hints: If false, `hints` is empty and memory does not depend on the lengths.
      **problem: Lists or arrays, named after the input probes: `key`, `A`, `x`, `y` and so on. A
        source `s` is a node's index. The matchers take `text` and `pattern`, and lcs_length `x`
        and `y`, as strings or as symbols from 0 to 3. An argument with one more axis in front is
        a batch, and the others are repeated to match. Nothing is modified.

    Returns:
      Inputs and outputs `[B, ...]`, hints `[T, B, ...]`, lengths `[B]`. One problem gives `B = 1`.

    Raises:
      ValueError: Naming the precondition that a problem fails.
    """
    algorithm = registry.lookup(name)
    if hints is not True or max_steps is not None:
        taken = {"hints": hints, "max_steps": max_steps}  # A user's problem may have such fields.
        own = taken.keys() & inspect.signature(algorithm.problem).parameters
        problem |= {field: taken[field] for field in own}
        hints, max_steps = "hints" in own or hints, None if "max_steps" in own else max_steps
    least = 0 if max_steps is None or not hints else checks.integer("max_steps", max_steps, 1)
    most = (least or math.inf) if hints else 0
    remedy = "Trace fewer or smaller problems" + ", or leave out the hints" * bool(hints)
    arguments = arguments_of(algorithm, problem)
    samples = unbatched(arguments, problem)
    problems = []
    for number, sample in enumerate(samples):
        try:
            problems.append(posed(algorithm, arguments, sample))
            if number == 0:
                runner = Runner(_sizes_of(algorithm, problems[0]), remedy, alike=False)
                runner.require(len(samples), least)
                if most == math.inf:
                    runner.require_plausible()
            _require_same_shapes(problems[0], problems[-1])
            for precondition in algorithm.preconditions:
                precondition(problems[-1])
        except ValueError as error:
            where = f", problem {number}" if len(samples) > 1 else ""
            raise ValueError(f"{name}{where}: {error}") from None
    batch = jax.tree.map(lambda *leaves: np.stack(leaves), *problems)
    feedback = runner.run(batch, least, most)
    for probe in (*feedback.features.hints, *feedback.outputs):
        if not np.isfinite(probe.data).all():
            raise ValueError(f"{name}: {probe.name!r} overflows float32. Scale the values down.")
    return from_cpu(feedback)


def _sizes_of(algorithm: Algorithm, problem: Any) -> Sizes:
    on_nodes = [
        name
        for name, (_, location, type_) in algorithm.spec.items()
        if location != Location.GRAPH and type_ != Type.MASK_ONE
    ]
    # Inputs that are not shaped by one field have a node for each entry of them all.
    guess = Machine(algorithm, sum(len(leaf) for leaf in jax.tree.leaves(problem) if np.ndim(leaf)))
    with exact_arithmetic():
        with jax.numpy_dtype_promotion("standard"):
            inputs = jax.eval_shape(guess.sized(Posed(problem)).inputs, problem)
        counts = {name: len(inputs[name]) for name in on_nodes if name in inputs}
        if len(set(counts.values())) != 1:
            raise ValueError(f"The numbers of nodes differ: {counts}. Give one value per node.")
        return sizes_of(
            Machine(algorithm, max(counts.values())), Posed(jax.tree.map(np.asarray, problem))
        )


def _require_same_shapes(first: Any, other: Any) -> None:
    shapes = [[np.shape(leaf) for leaf in jax.tree.leaves(each)] for each in (first, other)]
    if shapes[0] != shapes[1]:
        raise ValueError(
            f"Its arrays have shapes {shapes[1]}, and the first problem's {shapes[0]}. "
            "A batch has one size; trace the others separately."
        )
