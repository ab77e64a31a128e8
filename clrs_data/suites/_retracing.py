"""Compiles a user's function so that its program is reused, and yet is never out of date.

`jax.jit` keys a program on the function, so it misses a change in whatever the function closes
over. Here the function is traced anew, the arrays that it closes over become arguments, and the
program is keyed on the trace.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import jax
from jax.sharding import NamedSharding

from clrs_data.samplers.runtime import own_transfers, program
from clrs_data.suites._traces import Trace, split_trace

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_MOST_INNER_BYTES = 2**20


class Retraced(Generic[Argument, Result]):
    """A function of one pytree, compiled as it is at its first call with each set of shapes.

    Args:
      function: What to compile. It may close over anything.
      sharding: That of the arguments, if they are split over devices.
    """

    def __init__(
        self, function: Callable[[Argument], Result], sharding: NamedSharding | None
    ) -> None:
        self._function = function
        self._sharding = sharding
        self._by_shapes: dict[Hashable, Callable[[Argument], Result]] = {}

    def __call__(self, argument: Argument) -> Result:
        leaves, structure = jax.tree.flatten(argument)
        shapes = structure, tuple(map(jax.typeof, leaves))
        if shapes not in self._by_shapes:
            self._by_shapes[shapes] = self._compiled_for(argument)
        return self._by_shapes[shapes](argument)

    def _compiled_for(self, example: Argument) -> Callable[[Argument], Result]:
        # JAX keeps its traces by function, so only a new function is sure to be traced.
        tracer = jax.make_jaxpr(lambda argument: self._function(argument), return_shape=True)
        closed, result_shapes = tracer(example)
        trace, constants = split_trace(closed, jax.tree.leaves(example))
        with own_transfers():
            constants = [_movable(constant, self._sharding) for constant in constants]

        # Large arrays that stayed in the program are most likely parameters. The program would
        # then never be used again, and would keep them alive.
        evaluate: Callable[..., list[jax.Array]] = functools.partial(_kept_evaluate, trace=trace)
        if trace.inner_bytes > _MOST_INNER_BYTES:
            evaluate = jax.jit(functools.partial(_evaluate, trace=trace), keep_unused=True)

        def call(argument: Argument) -> Result:
            with own_transfers():
                leaves = evaluate(constants, jax.tree.leaves(argument))
            return jax.tree.unflatten(jax.tree.structure(result_shapes), leaves)

        return call


def _evaluate(constants: list[Any], leaves: list[jax.Array], *, trace: Trace) -> list[jax.Array]:
    return jax.core.eval_jaxpr(trace.jaxpr, (), *constants, *leaves)


# The arguments tell the program its devices, even where a baseline reads none of them.
_kept_evaluate = program(keep_unused=True)(_evaluate)


def _movable(constant: Any, sharding: NamedSharding | None) -> Any:
    """The constant, freed from its devices if they are not those of the sharded arguments."""
    if sharding is None or not isinstance(constant, jax.Array):
        return constant
    if constant.sharding.device_set == sharding.device_set:
        return constant
    return jax.device_put(jax.device_get(constant))
