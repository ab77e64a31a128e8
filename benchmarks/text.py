"""CLRS-Text records per second at n=16. Compiling is not timed."""

import itertools
from collections.abc import Iterator, Sequence
from types import ModuleType

from benchmarks import timing
from benchmarks.timing import Row
from clrs_data import clrs_text

# Several of our batches, so that the records made before the clock starts count little.
_OUR_RECORDS_PER_RUN = 1024
_THEIR_RECORDS_PER_RUN = 8


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each algorithm, without hints and with them."""
    for name, hints in itertools.product(names, (False, True)):
        ours = _our_rate(name, hints)
        theirs = timing.by_dm_clrs(_their_rate, name, hints)
        yield {
            "algorithm": name,
            "hints": hints,
            "records/s": ours,
            "dm-clrs records/s": theirs,
            "ratio": ours / theirs,
        }


def _our_rate(name: str, hints: bool) -> float:
    records = clrs_text.clrs_generator({name: [16]}, use_hints=hints)
    return _records_per_second(records, _OUR_RECORDS_PER_RUN)


def _their_rate(clrs: ModuleType, name: str, hints: bool) -> float:
    records = clrs.clrs_text.huggingface_generators.clrs_generator({name: [16]}, use_hints=hints)
    return _records_per_second(records, _THEIR_RECORDS_PER_RUN)


def _records_per_second(records: Iterator[object], records_per_run: int) -> float:
    next(records)  # The first record sets the sampler up, so it is not timed.
    seconds = timing.median_seconds(
        lambda: timing.exhaust(itertools.islice(records, records_per_run))
    )
    return records_per_run / seconds
