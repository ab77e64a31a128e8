"""CLRS-Text records per second at n=16. Compiling is not timed."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks import timing
from benchmarks.timing import Row
from clrs_data import clrs_text

_STRIDE = 1024  # Several of our batches, so that records made before the clock starts count little.


def measure(names: Sequence[str]) -> Iterator[Row]:
    for name, hints in itertools.product(names, (False, True)):
        arguments = {name: [16]}, None, hints
        ours = _rate(clrs_text.clrs_generator(*arguments), _STRIDE)
        theirs = timing.by_dm_clrs(_their_rate, arguments)
        yield {
            "algorithm": name,
            "hints": hints,
            "records/s": ours,
            "dm-clrs records/s": theirs,
            "ratio": ours / theirs,
        }


def _their_rate(clrs: Any, arguments: tuple[Any, ...]) -> float:
    return _rate(clrs.clrs_text.huggingface_generators.clrs_generator(*arguments), 8)


def _rate(records: Iterator[Any], stride: int) -> float:
    next(records)
    return stride / timing.median_seconds(
        lambda: collections.deque(itertools.islice(records, stride), maxlen=0)
    )
