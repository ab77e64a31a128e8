"""A traced function as two parts: the arrays that it closes over, and a key for all the rest.

The lowered text would not do as that key, since it shows neither which callback a program calls
nor, on newer JAX, the values of an inner `jit`'s constants.
"""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend import core

# Parameters that matter only to a later `grad`. They are new objects in every trace.
_DERIVATIVE_RULES = {
    "custom_jvp_call": ("jvp_jaxpr_fun",),
    "custom_vjp_call": ("fwd_jaxpr_thunk", "bwd", "out_trees"),
    "remat2": ("policy",),
}


class Trace:
    """A jaxpr that equals another only if the two compute the same from the same arrays.

    Whatever is not understood here is compared as it is, so at worst a program is compiled again.

    Attributes:
      jaxpr: What was traced. Its first inputs are the constants.
      inner_bytes: The size of the constants that are part of the program, and not arguments.
    """

    def __init__(self, jaxpr: core.Jaxpr) -> None:
        self.jaxpr = jaxpr
        self.inner_bytes = 0
        self._key = self._jaxpr_key(jaxpr)
        self._hash = hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and self._key == other._key

    def _jaxpr_key(self, jaxpr: core.Jaxpr) -> Hashable:
        """Its inputs' types, its equations and its outputs, with each variable as a number."""
        inputs = [*jaxpr.constvars, *jaxpr.invars]
        results = [variable for equation in jaxpr.eqns for variable in equation.outvars]
        numbers = {variable: number for number, variable in enumerate([*inputs, *results])}

        def operand_key(operand: core.Var | core.Literal) -> Hashable:
            if isinstance(operand, core.Literal):
                return operand.aval, self._constant_key(operand.val)
            return numbers[operand]

        def equation_key(equation: core.JaxprEqn) -> Hashable:
            ignored = _DERIVATIVE_RULES.get(equation.primitive.name, ())
            parameters = tuple(
                (name, self._parameter_key(value))
                for name, value in equation.params.items()
                if name not in ignored
            )
            operands = tuple(map(operand_key, equation.invars))
            return equation.primitive, equation.ctx, parameters, operands

        return (
            tuple(variable.aval for variable in inputs),
            tuple(map(equation_key, jaxpr.eqns)),
            tuple(map(operand_key, jaxpr.outvars)),
        )

    def _parameter_key(self, value: Hashable) -> Hashable:
        if isinstance(value, core.ClosedJaxpr):
            return self._jaxpr_key(value.jaxpr), tuple(map(self._constant_key, value.consts))
        if isinstance(value, core.Jaxpr):
            return self._jaxpr_key(value)
        if isinstance(value, tuple):
            return tuple(map(self._parameter_key, value))
        return value

    def _constant_key(self, value: Any) -> Hashable:
        """A NumPy value's bytes, or else the array's identity, which `jaxpr` keeps in use."""
        self.inner_bytes += getattr(value, "nbytes", 0)
        if isinstance(value, jax.Array | jax.Ref):
            return id(value)
        return np.asarray(value).tobytes()


def split_trace(closed: core.ClosedJaxpr, leaves: Sequence[object]) -> tuple[Trace, list[Any]]:
    """The trace and the constants of a function that was traced on `leaves`."""
    flat = jax.make_jaxpr(functools.partial(_call_inlined, _with_copies(closed)))(*leaves)
    inputs = [*flat.jaxpr.constvars, *flat.jaxpr.invars]
    return Trace(flat.jaxpr.replace(constvars=[], invars=inputs)), list(flat.consts)


def _with_copies(value: Any) -> Any:
    """A jaxpr, or an equation's parameter, with copies of the NumPy constants in it.

    JAX narrows a 64-bit NumPy array once, and while that result lives it gives it to every later
    trace, even if the array has since been written. So no program may hold on to the result.
    """
    if isinstance(value, core.ClosedJaxpr):
        constants = [x.copy() if isinstance(x, np.ndarray) else x for x in value.consts]
        return core.ClosedJaxpr(_with_inner_copies(value.jaxpr), constants)
    if isinstance(value, core.Jaxpr):
        return _with_inner_copies(value)
    if type(value) is tuple:
        return tuple(map(_with_copies, value))
    return value


def _with_inner_copies(jaxpr: core.Jaxpr) -> core.Jaxpr:
    def copied(equation: core.JaxprEqn) -> core.JaxprEqn:
        parameters = {name: _with_copies(value) for name, value in equation.params.items()}
        return equation.replace(params=parameters)

    return jaxpr.replace(eqns=list(map(copied, jaxpr.eqns)))


def _call_inlined(closed: core.ClosedJaxpr, *arguments: object) -> list[Any]:
    """Evaluates a jaxpr, and steps into each `jit` that holds constants, as `unroll`'s does.

    JAX hands the constants of a loop or a branch up to its caller, but a `jit` keeps its own.
    """
    jaxpr = closed.jaxpr
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *arguments], strict=True))

    def read(operand: core.Var | core.Literal) -> Any:
        return operand.val if isinstance(operand, core.Literal) else values[operand]

    for equation in jaxpr.eqns:
        primitive = equation.primitive
        operands = map(read, equation.invars)
        with equation.ctx.manager:
            if _is_jit_with_constants(equation):
                result = _call_inlined(equation.params["jaxpr"], *operands)
            else:
                result = primitive.bind(*operands, **primitive.get_bind_params(equation.params))
        results = result if primitive.multiple_results else [result]
        values.update(zip(equation.outvars, results, strict=True))
    return list(map(read, jaxpr.outvars))


def _is_jit_with_constants(equation: core.JaxprEqn) -> bool:
    if equation.primitive is not core.primitives.jit_p:
        return False
    inner = equation.params["jaxpr"]
    return bool(inner.consts) or any(map(_is_jit_with_constants, inner.eqns))
