"""Sizes and batches rounded up to a few shapes, since each new shape is a compilation."""

from collections.abc import Iterator

import numpy as np


def bucket(count: int, least: int = 1, *, fine: bool = False) -> int:
    """`count`, rounded up to `least` or a doubling of it. With `fine`, to four sizes a doubling."""
    size = least << (max(count - 1, 0) // least).bit_length()
    spacing = max(size // 8, 1) if fine and size > least else size
    return max((count + spacing - 1) // spacing, 1) * spacing


def full_blocks(numbers: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, int]]:
    """Blocks of `size` numbers, each with how many of them count. Repeats fill up the last."""
    for start in range(0, len(numbers), size):
        own = numbers[start : start + size]
        yield np.resize(own, size), len(own)
