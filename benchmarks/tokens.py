"""Tokens a second from `sample_tokens`, at n=16 with hints, in rows that hold every sample."""

import functools
import itertools
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data import clrs_text

BATCH_SIZE, _THEIR_RECORDS = 128, 16


def measure(names: Sequence[str]) -> Iterator[Row]:
    rows, theirs = [], timing.by_dm_clrs(_their_rates, names)
    for name in names:
        ours = _our_rate(cd.make(name, 16))
        rows.append({"million tokens/s": ours / 1e6, "ratio": ours / theirs[name]})
        yield {"algorithm": name, **rows[-1]}
    means = {key: statistics.geometric_mean(row[key] for row in rows) for key in rows[0]}
    yield {"algorithm": "geometric mean", **means}


def _our_rate(task: cd.Task) -> float:
    """Padding does not count, and the rows are as long as the next power of two."""

    @functools.partial(jax.jit, static_argnums=1)
    def sample(key: jax.Array, width: int) -> clrs_text.Tokens:
        return clrs_text.sample_tokens(task, key, BATCH_SIZE, width, use_hints=True)[0]

    key, width = jax.random.key(0), 2 ** _longest_on_the_host(task).bit_length()
    while (tokens := sample(key, width)).lengths.max() > width:
        width *= 2
    return int(tokens.lengths.sum()) / timing.median_seconds(lambda: sample(key, width))


def _longest_on_the_host(task: cd.Task) -> int:
    records = clrs_text.clrs_generator({task.name: [16]}, BATCH_SIZE, use_hints=True)
    return max(len(record["text"]) for record in records) + 2


def _their_rates(clrs: Any, names: Sequence[str]) -> dict[str, float]:
    """Characters a second."""

    def rate(name: str) -> float:
        records = clrs.clrs_text.huggingface_generators.clrs_generator({name: [16]}, None, True)
        made = [next(records)]  # The first sets its sampler up.
        seconds = timing.seconds(lambda: made.extend(itertools.islice(records, _THEIR_RECORDS)))
        return sum(len(record["text"]) for record in made[1:]) / seconds

    return {name: rate(name) for name in names}
