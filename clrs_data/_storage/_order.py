"""The order in which TFDS stores samples, deals them to shards, and reads them back."""

import collections
import hashlib
import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

SHARD_BYTES = 2**26  # No shard is smaller, unless it is the only one.
_MOST_SHARDS = 1024
_OPEN_SHARDS = 16
_RUN_LENGTH = 16  # How many records are read from a shard at each turn.


def stored_order(split: str, count: int) -> np.ndarray:
    """The sampler's number for each record, `[count]`: sorted by the MD5 of its key."""
    digests = (
        hashlib.md5(f"{split}{number}".encode(), usedforsecurity=False).digest()
        for number in range(count)
    )
    return np.argsort(np.fromiter(digests, "S16", count))


def shard_lengths(count: int, num_bytes: int) -> list[int]:
    """The records in each shard. There are as many shards as fit, down to a power of two."""
    most = max(min(num_bytes // SHARD_BYTES, count, _MOST_SHARDS), 1)
    shards = 1 << (most.bit_length() - 1)
    ends = [round(count * shard / shards) for shard in range(shards + 1)]
    return [end - start for start, end in itertools.pairwise(ends)]


def interleave(shards: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The shards' items, in a run from each open shard in turn.

    A shard that ends gives its place to the next that has not been opened.
    """
    unopened = map(iter, shards)
    turns = collections.deque(itertools.islice(unopened, _OPEN_SHARDS))
    while turns:
        shard = turns.popleft()
        taken = 0
        for item in itertools.islice(shard, _RUN_LENGTH):
            taken += 1
            yield item
        if taken == _RUN_LENGTH:
            turns.append(shard)
        else:
            turns.extend(itertools.islice(unopened, 1))
