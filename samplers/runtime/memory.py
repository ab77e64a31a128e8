"""The limit on the size of a request, checked before memory is spent."""

import math

import jax

from clrs_data.samplers.runtime import checks

_limit = 8 * 2**30


def set_memory_limit(num_bytes: int) -> int:
    """Sets the most bytes that one request's arrays may hold, and returns the previous limit.

    The limit is 8 GiB at first. It applies to the whole process, and to each device's share of a
    sharded batch.
    """
    global _limit
    previous = _limit
    _limit = checks.integer("num_bytes", num_bytes, 1)
    return previous


def limit() -> int:
    """The most bytes that one request's arrays may hold."""
    return _limit


def size_of(tree: object) -> int:
    """The bytes in a pytree of arrays or `ShapeDtypeStruct`s."""
    return sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))


def samples_within(budget: int, sample_bytes: int, most: float = math.inf) -> int:
    """How many samples a block of `budget` bytes holds: at least one, and at most `most`."""
    return int(max(min(budget // max(sample_bytes, 1), most), 1))


def fits(num_bytes: int) -> bool:
    """Whether so many bytes are within the limit."""
    return num_bytes <= _limit


def require(num_bytes: int, request: str, remedy: str) -> None:
    """Refuses a request that passes the limit."""
    if not fits(num_bytes):
        raise ValueError(
            f"{request} needs {_readable(num_bytes)}, over the memory limit of "
            f"{_readable(_limit)}. {remedy}, or raise the limit with set_memory_limit()."
        )


def _readable(num_bytes: int) -> str:
    power = min(max(num_bytes.bit_length() - 1, 0) // 10, 4)
    return f"{num_bytes / 1024**power:,.1f} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"
