"""Tokens a second from `sample_tokens`, at n=16 with hints, in rows that hold every sample."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType

import jax

import clrs_data as cd
from benchmarks import report, timing
from benchmarks.timing import Row
from clrs_data import clrs_text

_BATCH_SIZE = 128
_THEIR_RECORDS = 16


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each algorithm, and their geometric mean. dm-clrs's tokens are its characters."""
    their_rates = timing.by_dm_clrs(_their_rates, names)
    rows = []
    for name in names:
        ours = _our_rate(cd.make(name, 16))
        row = {"million tokens/s": ours / 1e6, "ratio": ours / their_rates[name]}
        rows.append(row)
        yield {"algorithm": name, **row}
    yield {"algorithm": "geometric mean", **report.geometric_means(rows)}


def _our_rate(task: cd.Task) -> float:
    """Our tokens a second, not counting padding, in rows whose width is a power of two."""

    @functools.partial(jax.jit, static_argnums=1)
    def sample(key: jax.Array, width: int) -> clrs_text.Tokens:
        tokens, _ = clrs_text.sample_tokens(task, key, _BATCH_SIZE, width, use_hints=True)
        return tokens

    key = jax.random.key(0)
    width = 2 ** _estimate_longest(task).bit_length()
    tokens = sample(key, width)
    while tokens.lengths.max() > width:
        width *= 2
        tokens = sample(key, width)
    return int(tokens.lengths.sum()) / timing.median_seconds(lambda: sample(key, width))


def _estimate_longest(task: cd.Task) -> int:
    """The tokens in the longest of a batch of text records, counting two special tokens."""
    records = clrs_text.clrs_generator({task.name: [16]}, _BATCH_SIZE, use_hints=True)
    return max(len(record["text"]) for record in records) + 2


def _their_rates(clrs: ModuleType, names: Sequence[str]) -> dict[str, float]:
    """dm-clrs's characters a second, for each algorithm."""
    generator = clrs.clrs_text.huggingface_generators.clrs_generator

    def rate(name: str) -> float:
        records = generator({name: [16]}, use_hints=True)
        next(records)  # The first record sets the sampler up, so it is not timed.
        timed: list[Mapping[str, str]] = []
        seconds = timing.seconds(lambda: timed.extend(itertools.islice(records, _THEIR_RECORDS)))
        return sum(len(record["text"]) for record in timed) / seconds

    return {name: rate(name) for name in names}
