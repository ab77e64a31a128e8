"""A text corpus: `TextDataset` beside the generator, and `write_shards` on one worker and two."""

import collections
import contextlib
import itertools
import json
import pathlib
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from benchmarks import timing
from benchmarks.memory import peak_bytes
from benchmarks.timing import Row
from clrs_data import clrs_text

_RECORDS = 4096
_OTHER_RECORDS = 64  # Another release may make its items one at a time.

_LENGTHS = (5, 8, 16)
_SHARDS = 4
_RECORDS_PER_PAIR = 512  # Of each algorithm and length, in each shard.

# Over the 30 algorithms at length 6 with hints, a token is 1.3 characters for SmolLM2, which splits
# numbers into digits, and 1.8 for GPT-2, which joins them. Rounding up overstates the time.
_CHARACTERS_PER_TOKEN = 2.0
_TOKENS = 10**10


class _Cost(NamedTuple):
    """What some work took in one process, whose threads all count."""

    cpu_seconds: float
    peak_bytes: int


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """Records a CPU second of each algorithm at n=16, and then the rates of a corpus of all."""
    columns = collections.defaultdict(list)
    with timing.process() as ours, timing.process(other) as theirs:
        for name, hints in itertools.product(names, (False, True)):
            generator = ours.submit(_generator_rate, name, hints).result()
            dataset = ours.submit(_dataset_rate, name, hints, _RECORDS).result()
            row = {"generator": generator, "TextDataset": dataset}
            row["over the generator"] = dataset / generator
            if other:
                row["the other"] = theirs.submit(
                    _dataset_rate, name, hints, _OTHER_RECORDS
                ).result()
                row["over the other"] = dataset / row["the other"]
            for column, value in row.items():
                columns[column].append(value)
            yield {"algorithm": name, "hints": hints, **row}
    means = {column: statistics.geometric_mean(values) for column, values in columns.items()}
    yield {"algorithm": "geometric mean", **means}

    for hints, workers in itertools.product((False, True), (1, 2)):
        yield {"algorithm": "corpus", "hints": hints, **_corpus_row(names, hints, workers)}


def _generator_rate(name: str, hints: bool) -> float:
    def records(count: int) -> None:
        timing.exhaust(clrs_text.clrs_generator({name: [16]}, count, hints))

    return _rate(records, _RECORDS)


def _dataset_rate(name: str, hints: bool, count: int) -> float:
    def records(count: int) -> None:
        timing.exhaust(clrs_text.TextDataset({name: [16]}, count, hints))

    return _rate(records, count)


def _rate(records: Callable[[int], None], count: int) -> float:
    """Records a CPU second, in the best of three runs, since any of them may compile."""
    return count / min(_cost(records, count).cpu_seconds for _ in range(3))


def _corpus_row(names: Sequence[str], hints: bool, workers: int) -> Row:
    """The rates of new processes that share a Parquet corpus, once each has compiled."""
    pairs = len(names) * len(_LENGTHS)
    size = _SHARDS * _RECORDS_PER_PAIR * pairs
    dataset = clrs_text.TextDataset(dict.fromkeys(names, _LENGTHS), size, hints)
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        pools = [stack.enter_context(timing.process()) for _ in range(workers)]
        warming = [pool.submit(_cost, _make_items, dataset, 256 * pairs) for pool in pools]
        start_up = statistics.mean(future.result().cpu_seconds for future in warming)

        start = time.perf_counter()
        futures = [
            pool.submit(_cost, _write_share, dataset, folder, (number, workers))
            for number, pool in enumerate(pools, 1)
        ]
        costs = [future.result() for future in futures]
        seconds = time.perf_counter() - start
        characters = json.loads(pathlib.Path(folder, "manifest.json").read_text())["characters"]

    cpu_seconds = sum(cost.cpu_seconds for cost in costs)
    corpora = _TOKENS * _CHARACTERS_PER_TOKEN / characters
    return {
        "workers": workers,
        "start-up CPU s": start_up,
        "records/CPU s": size / cpu_seconds,
        "characters/CPU s": characters / cpu_seconds,
        "characters/s": characters / seconds,
        "characters/token": _CHARACTERS_PER_TOKEN,
        "CPU hours, 10B tokens": corpora * cpu_seconds / 3600,
        "hours, 10B tokens": corpora * seconds / 3600,
        "peak MB": max(cost.peak_bytes for cost in costs) / 1e6,
    }


def _make_items(dataset: clrs_text.TextDataset, count: int) -> None:
    timing.exhaust(itertools.islice(dataset, count))


def _write_share(dataset: clrs_text.TextDataset, folder: str, share: tuple[int, int]) -> None:
    clrs_text.write_shards(dataset, folder, _SHARDS, share=share)


def _cost(work: Callable[..., object], *arguments: object) -> _Cost:
    start = time.process_time()
    work(*arguments)
    return _Cost(time.process_time() - start, peak_bytes())
