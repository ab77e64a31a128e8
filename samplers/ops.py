"""Index tricks for step machines. Ties go to the lowest index.

Updates are written as selections, because XLA fuses those and runs scatters one by one.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

# `init` may return Python numbers; the drivers turn them into arrays.
Bool: TypeAlias = Array | bool
Int: TypeAlias = Array | int
Real: TypeAlias = Array | float
Tree = TypeVar("Tree")

LONG = 512
_RUN = 64  # How many entries of a long array `first_from` reads at a time.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Deferred:
    """The hint `expand(problem, values, *constants)`. Only `values` pass through the loop.

    Return one from `hints` for a hint that is much larger than the state. It is expanded once,
    after the loop.
    """

    expand: Callable[..., Array] = dataclasses.field(metadata={"static": True})
    values: Any
    constants: tuple[int, ...] = dataclasses.field(default=(), metadata={"static": True})


def is_long(length: int) -> bool:
    """Whether an array is so long that a step should touch only the entries that matter."""
    return length > LONG


def indices(n: int) -> Array:
    """The integers below `n`, as int32 even under x64."""
    return jnp.arange(n, dtype=jnp.int32)


def fractions(count: int, n: Int) -> Array | np.ndarray:
    """The first `count` multiples of 1 / n. They are the same whether or not `n` is traced."""
    if isinstance(n, int):
        return np.arange(count) / n
    # XLA would multiply by the inverse of a scalar, which rounds differently.
    return indices(count) / fill_past(jnp.full(count, n), n + 1, 1).astype(float)


def select(condition: Bool, if_true: Tree, if_false: Tree) -> Tree:
    """`where` over pytrees. A leaf that is the same on both sides costs nothing.

    A batch runs under `vmap`, where every branch runs anyway. So compute both sides, and select.
    """
    return jax.tree.map(lambda a, b: a if a is b else jnp.where(condition, a, b), if_true, if_false)


def first_case(*cases: tuple[Bool, Tree], otherwise: Tree) -> Tree:
    """The value of the first `(condition, value)` that holds, as `if` and `elif` would choose."""
    for condition, value in reversed(cases):
        otherwise = select(condition, value, otherwise)
    return otherwise


def varying_like(source: object, tree: Tree) -> Tree:
    """`tree`, typed as varying wherever `source` does: `shard_map` needs that of a loop's carry."""
    anything = jnp.stack([jnp.ravel(x)[:1].any() for x in jax.tree.leaves(source)]).any()
    return jax.tree.map(lambda leaf: jnp.where(anything, leaf, leaf), tree)


def put(values: Array, index: Int, value: Real, when: Bool = True) -> Array:
    """`values`, with `value` at `index` if `when` holds.

    XLA fuses it with its neighbours, unlike `.at[].set`. On the CPU a step's time follows its
    number of kernels.
    """
    return jnp.where((indices(len(values)) == index) & when, value, values)


def poke(values: Array, index: Int, value: Real, when: Bool = True) -> Array:
    """As `put`, for one value. A long array is changed in place."""
    if not is_long(len(values)):
        return put(values, index, value, when)
    at = jnp.where(when, index, len(values))
    return values.at[at].set(jnp.asarray(value, values.dtype), mode="drop")


def peek(values: Array, index: Int) -> Array:
    """`values[index]`, for working out what to `poke` at that index.

    A short array is given whole, since its `poke` then picks the entry at no cost.
    """
    return values[index] if is_long(len(values)) else values


def run_at(values: Array, start: Int, size: int) -> tuple[Array, Array]:
    """The indices and the values of `size` entries from `start`, or of the last so many."""
    start = jnp.minimum(start, len(values) - size)
    run = jax.lax.dynamic_slice_in_dim(values, start, size, allow_negative_indices=False)
    return start + indices(size), run


@jax.custom_batching.custom_vmap
def in_any_lane(condition: Array) -> Array:
    """Under `vmap`, whether a condition holds in any lane; otherwise the condition itself.

    A loop with such a condition runs all lanes together, so `vmap` need not hold any of them still.
    """
    return condition


@in_any_lane.def_vmap
def _in_any_lane_of(size: int, batched: object, condition: Array) -> tuple[Array, bool]:
    return in_any_lane(condition.any()), False


def first_from(start: Int, values: Array, is_wanted: Callable[[Array], Array], when: Bool) -> Array:
    """The index of the first wanted value, if `when` holds and none is before `start`."""
    n = len(values)
    if not is_long(n):
        return first_true(is_wanted(values))

    def look(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        begin, _ = carry
        at, run = run_at(values, begin, min(_RUN, n))
        return begin + _RUN, jnp.min(jnp.where(is_wanted(run), at, n))

    def goes_on(carry: tuple[Array, Array]) -> Array:
        begin, found = carry
        return when & (begin < n) & (found == n)

    first = varying_like(values, (jnp.asarray(start), jnp.int32(n)))
    _, found = jax.lax.while_loop(goes_on, look, first)
    return found


def appended(values: Array, n: Int, new: Array) -> Array:
    """A longer array, in which `new` follows the first `n` values."""
    return jax.lax.dynamic_update_slice(
        jnp.pad(values, (0, len(new))), new.astype(values.dtype), (n,)
    )


def fill_past(values: Any, n: Int, fill: ArrayLike, axes: Sequence[int] = (0,)) -> Any:
    """`values`, with `fill` from index `n` on along these axes. It is free if there is none."""
    for axis in axes:
        if not (isinstance(n, int | np.integer) and n >= values.shape[axis]):
            real = jax.lax.broadcasted_iota(jnp.int32, values.shape, axis) < n
            values = jnp.where(real, values, jnp.asarray(fill, values.dtype))
    return values


def first_true(mask: Array, axis: int = 0) -> Array:
    """The index of the first true entry, or the length of the axis if there is none."""
    positions = jax.lax.broadcasted_iota(jnp.int32, mask.shape, axis)
    return jnp.min(jnp.where(mask, positions, mask.shape[axis]), axis)


def first_min(values: Array, axis: int = 0) -> tuple[Array, Array]:
    """The smallest value along an axis, and its first index. XLA fuses it, unlike a sort."""
    smallest = jnp.min(values, axis, keepdims=True)
    return smallest.squeeze(axis), first_true(values == smallest, axis)


def argsort(values: Array) -> Array:
    """The stable order of the values, as int32 even under x64."""
    return jnp.argsort(values, stable=True).astype(jnp.int32)


def one_hot(index: Int, classes: int) -> Array:
    """The value of a categorical probe: `[...]` becomes `[..., classes]`."""
    return jax.nn.one_hot(index, classes, dtype=jnp.float32)


def one_of(index: Int, classes: int) -> Deferred:
    """A categorical hint, recorded as its class."""
    return Deferred(_expand_class, jnp.asarray(index, jnp.int8), (classes,))


def _expand_class(problem: object, index: Array, classes: int) -> Array:
    return one_hot(index, classes)


def finite(values: Array) -> Array:
    """Shows infinity, which stands for "not known yet", as the benchmark's zero."""
    return jnp.where(values < jnp.inf, values, 0)


def rounded(product: Array) -> Array:
    """A product, rounded before anything is added to it.

    XLA would otherwise fuse the product into the sum after it, which could flip a tie.
    """
    return jnp.where(jnp.isnan(product), 0, product)
