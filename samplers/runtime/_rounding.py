"""Whether a program's bits can depend on how hard XLA optimises its machine code.

Integers cannot. Nor can a float that is only moved, compared, added or multiplied, since IEEE 754
fixes each such result. What it leaves open is a product that reaches a sum, which optimised code
fuses and rounds once; the order of a long sum; and functions such as `exp`. The test reads the
traced program, so it holds for a user's code too, and an operation that it does not know fails it.
"""

import math
from collections.abc import Sequence

import jax.numpy as jnp
from jax.extend import core
from jax.typing import DTypeLike

_SUMS = {"add", "sub"}
_PRODUCTS = {"mul", "div"}  # XLA turns some divisions into multiplications.
# These round nothing, or in the one way that there is. The last few only run inner programs.
_PLAIN = set(
    """
    abs neg floor ceil min max clamp select_n convert_element_type iota
    eq ne lt le gt ge eq_to lt_to le_to is_finite
    argmin argmax reduce_min reduce_max cummin cummax sort
    broadcast_in_dim reshape squeeze transpose rev concatenate stack unstack split tile pad copy
    slice dynamic_slice dynamic_update_slice gather scatter scatter-min scatter-max
    device_put sharding_constraint reshard stop_gradient
    jit while scan cond shard_map
    """.split()  # noqa: SIM905
)
_KNOWN = _SUMS | _PRODUCTS | _PLAIN


class _MayDifferError(Exception):
    """An operation's result may depend on the optimiser."""


def rounds_one_way(jaxpr: core.Jaxpr) -> bool:
    """Whether the program gives the same bits however its machine code is optimised."""
    try:
        _follow(jaxpr, [False] * len(jaxpr.invars))
    except _MayDifferError:
        return False
    return True


def _follow(jaxpr: core.Jaxpr, arguments: Sequence[bool]) -> list[bool]:
    """Which results may hold a product, given which arguments may."""
    products = {var for var, is_product in zip(jaxpr.invars, arguments, strict=True) if is_product}

    def among_products(atoms: Sequence[core.Var | core.Literal]) -> list[bool]:
        return [isinstance(x, core.Var) and x in products and _is_float(x) for x in atoms]

    for operation in jaxpr.eqns:
        results = _follow_operation(operation, among_products(operation.invars))
        products.update(var for var, flag in zip(operation.outvars, results, strict=True) if flag)
    return among_products(jaxpr.outvars)


def _follow_operation(operation: core.JaxprEqn, operands: Sequence[bool]) -> list[bool]:
    """As `_follow`, for one operation."""
    name = operation.primitive.name
    bodies = list(core.jaxprs_in_params(operation.params))
    if name == "jit":
        return _follow(bodies[0], operands)

    floats = [_dtype(atom) for atom in (*operation.invars, *operation.outvars) if _is_float(atom)]
    is_narrow = any(dtype not in (jnp.float32, jnp.float64) for dtype in floats)
    if floats and (
        is_narrow or name not in _KNOWN
    ):  # A narrow float may be computed as a wide one.
        raise _MayDifferError
    if name in _SUMS and any(operands):
        raise _MayDifferError

    def bodies_give_product(given: bool) -> bool:
        results = [any(_follow(body, [given] * len(body.invars))) for body in bodies]
        return any(results)

    multiplies = name in _PRODUCTS and not _is_exact_scaling(operation)
    gives_product = multiplies or any(operands) or bodies_give_product(False)
    if gives_product:  # A loop may hand the product on to any of its body's arguments.
        bodies_give_product(True)
    return [gives_product] * len(operation.outvars)


def _is_exact_scaling(operation: core.JaxprEqn) -> bool:
    """Whether it multiplies by a power of two, which within a float's range rounds nothing."""
    constants = [atom.val for atom in operation.invars if isinstance(atom, core.Literal)]
    is_power = any(jnp.ndim(value) == 0 and math.frexp(value)[0] == 0.5 for value in constants)
    return operation.primitive.name == "mul" and is_power


def _is_float(atom: core.Var | core.Literal) -> bool:
    return jnp.issubdtype(_dtype(atom), jnp.inexact)


def _dtype(atom: core.Var | core.Literal) -> DTypeLike:
    return getattr(atom.aval, "dtype", bool)  # A token has none.
