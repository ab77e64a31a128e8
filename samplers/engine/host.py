"""Runs NumPy problems in float64: the path of seeded samplers and of users' own problems."""

import functools
from typing import Any

import jax
import numpy as np

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.runtime import exact_arithmetic, from_cpu, to_device
from clrs_data.specs import Feedback


def lengths(machine: Machine, problems: Any) -> np.ndarray:
    """The number of rows that each problem takes."""
    with exact_arithmetic():
        return checked_lengths(machine, _lengths(machine, problems))


def checked_lengths(machine: Machine, lengths: jax.Array) -> np.ndarray:
    on_host = np.asarray(lengths)
    if on_host.max() > machine.max_steps:
        raise ValueError(
            f"{machine.algorithm.name} ran past its bound of {machine.max_steps} steps on "
            f"{machine.num_nodes} nodes. Correct its done() or max_steps()."
        )
    return on_host


def record(machine: Machine, problems: Any, rows: int | None) -> Feedback:
    """Feedback with exactly `rows` rows of hints. Each new `rows` is compiled."""
    with exact_arithmetic():
        feedback = drivers.trace(machine, problems, rows)
    if isinstance(feedback.features.lengths, jax.core.Tracer):
        raise TypeError("Samplers and trace run on the host, not under jit. Use a Task there.")
    return from_cpu(feedback)


def record_any(machine: Machine, problems: Any, rows: int) -> Feedback:
    """As `record`, for callers whose `rows` keep changing: few sizes are ever compiled."""
    return first_rows(record(machine, problems, bucket(machine, rows)), rows)


def bucket(machine: Machine, rows: int) -> int:
    """`rows`, rounded up to one of four sizes per doubling."""
    spacing = max(8, 1 << max(rows.bit_length() - 3, 0))
    return max(rows, min(-(-rows // spacing) * spacing, machine.max_steps))


def first_rows(feedback: Feedback, rows: int) -> Feedback:
    """Cuts the hints short. Slicing in JAX would compile once per length; a NumPy view is free."""
    hints = feedback.features.hints
    if all(len(hint.data) == rows for hint in hints):
        return feedback
    cut = to_device(jax.tree.map(lambda data: np.asarray(data)[:rows], hints))
    return feedback._replace(features=feedback.features._replace(hints=cut))


# It runs for less time than it takes to compile.
@functools.partial(
    jax.jit, static_argnames="machine", compiler_options={"xla_backend_optimization_level": 1}
)
def _lengths(machine: Machine, problems: Any) -> jax.Array:
    return drivers.solve(machine, problems).features.lengths
