"""Whole jobs, each in a new process with no persistent cache, timed after the imports."""

import collections
import contextlib
import functools
import io
import itertools
import json
import pathlib
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row
from clrs_data._cli import main

_SEEDS, _RECORDS = cd.clrs_text.SEEDS_AND_COUNT["val"]
_THEIR_RECORDS = 25  # dm-clrs makes records one by one, so it is timed on a share and scaled up.
_TRACED_SIZES = range(2, 202)


def measure(names: Sequence[str]) -> Iterator[Row]:
    theirs = timing.by_dm_clrs(_seeded_recipe, names)["s"]
    yield _row("the recipe, a Loader of mixed tasks", timing.isolated(_mixed_recipe, names), theirs)
    yield _row("the recipe, build_sampler", timing.isolated(_ours, _seeded_recipe, names), theirs)

    share = timing.by_dm_clrs(_their_text, names)
    theirs = share * len(_SEEDS) * _RECORDS / _THEIR_RECORDS
    yield _row("CLRS-Text's validation set", timing.isolated(_our_text, names), theirs)

    ours, theirs = timing.isolated(_ours, _items, names), timing.by_dm_clrs(_items, names)["s"]
    yield _row("a new sampler for each item, warm: geometric mean", ours, theirs)

    if "quicksort" in names:
        theirs = timing.by_dm_clrs(_their_trace)
        yield _row("clrs-data trace quicksort, 200 sizes", timing.isolated(_our_trace), theirs)


def _row(job: str, ours: Row, theirs: float) -> Row:
    return {"job": job, **ours, "dm-clrs s": theirs, "ratio": theirs / ours["s"]}


def _ours(job: Any, names: Sequence[str]) -> Row:
    return job(cd, names)


def _counted(job: Any) -> Row:
    """Its seconds, and how many programs it compiled."""
    events: list[str] = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, *_, **__: events.append(event)
    )
    jax.config.update("jax_enable_compilation_cache", False)
    seconds = timing.seconds(job)
    return {"s": seconds, "programs": sum(e.endswith("backend_compile_duration") for e in events)}


def _mixed_recipe(names: Sequence[str]) -> Row:
    return _counted(lambda: [next(cd.Loader(cd.training_tasks(n, mixed=True), 32)) for n in names])


def _seeded_recipe(library: Any, names: Sequence[str]) -> Row:
    def first_batch(name: str, options: dict[str, Any]) -> Any:
        chosen = {k: v for k, v in options.items() if k in ("length", "p", "length_needle")}
        return library.build_sampler(name, -1, seed=0, **chosen)[0].next(32)

    tasks = [(name, task.options) for name in names for task in cd.training_tasks(name)]
    return _counted(lambda: list(itertools.starmap(first_batch, tasks)))


def _text(generator: Any, names: Sequence[str], seeds: Sequence[int], count: int) -> None:
    for seed, name in itertools.product(seeds, names):
        for length in cd.clrs_text.preset_lengths("val")[name]:
            collections.deque(generator({name: [length]}, count, False, seed, None), maxlen=0)


def _our_text(names: Sequence[str]) -> Row:
    return _counted(lambda: _text(cd.clrs_text.clrs_generator, names, _SEEDS, _RECORDS))


def _their_text(clrs: Any, names: Sequence[str]) -> float:
    generator = clrs.clrs_text.huggingface_generators.clrs_generator
    return timing.seconds(lambda: _text(generator, names, _SEEDS[:1], _THEIR_RECORDS))


def _items(library: Any, names: Sequence[str]) -> Row:
    seeds = itertools.count()

    def item(name: str) -> Any:
        return library.build_sampler(name, -1, 16, seed=next(seeds), track_max_steps=False)[0].next(
            1
        )

    def warm(name: str) -> float:
        timing.warm_up(functools.partial(item, name))
        return timing.median_seconds(functools.partial(item, name), calls=8)

    return {"s": statistics.geometric_mean(map(warm, names))}


def _keys() -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.uniform(size=size) for size in _TRACED_SIZES]


def _our_trace() -> Row:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        file = pathlib.Path(folder, "problems.json")
        file.write_text(json.dumps([{"key": key.tolist()} for key in _keys()]))
        return _counted(lambda: main(["trace", "quicksort", str(file), "--no-cache"]))


def _their_trace(clrs: Any) -> float:
    return timing.seconds(lambda: [clrs.algorithms.quicksort(key)[0] for key in _keys()])
