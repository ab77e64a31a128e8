"""Whole jobs, each in a new process with no persistent cache, timed after the imports."""

import contextlib
import functools
import io
import itertools
import json
import pathlib
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import ModuleType

import jax
import numpy as np

import clrs_data as cd
from benchmarks import report, timing
from benchmarks.timing import Row
from clrs_data._cli import main

_SEEDS, _RECORDS = cd.clrs_text.SEEDS_AND_COUNT["val"]
_THEIR_RECORDS = 25  # dm-clrs makes records one by one, so it is timed on a share and scaled up.
_SOURCES = ("build_sampler", "trace", "task.sample", "Loader")
_TRACED_SIZES = range(2, 202)
# The options of a recipe's task that both libraries' samplers are given.
_SAMPLER_OPTIONS = ("length", "p", "length_needle")


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each job, beside dm-clrs's time for the same job."""
    theirs = timing.by_dm_clrs(_time_seeded_recipe, names)["s"]
    ours = timing.isolated(_time_mixed_recipe, names)
    yield _row("the recipe, a Loader of mixed tasks", ours, theirs)
    ours = timing.isolated(_by_clrs_data, _time_seeded_recipe, names)
    yield _row("the recipe, build_sampler", ours, theirs)

    their_share = timing.by_dm_clrs(_time_their_text, names)
    theirs = their_share * len(_SEEDS) * _RECORDS / _THEIR_RECORDS
    ours = timing.isolated(_time_our_text, names)
    yield _row("CLRS-Text's validation set", ours, theirs)

    ours = timing.isolated(_by_clrs_data, _time_sampler_per_item, names)
    theirs = timing.by_dm_clrs(_time_sampler_per_item, names)["s"]
    yield _row("a new sampler for each item, warm: geometric mean", ours, theirs)

    if "quicksort" in names:
        theirs = timing.by_dm_clrs(_time_their_trace)
        ours = timing.isolated(_time_our_trace)
        yield _row("clrs-data trace quicksort, 200 sizes", ours, theirs)


def measure_first_batches(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each source and algorithm, and each source's geometric mean.

    A batch is 32 problems at n=16, or for `trace` one. A Loader gives one for each training task.
    """
    problems = {name: _draw_problem(name) for name in names}
    for source in _SOURCES:
        rows = []
        for name in names:
            rows.append(_first_batch_row(source, name, problems[name], other))
            yield {"source": source, "algorithm": name, **rows[-1]}
        yield {"source": source, "algorithm": "geometric mean", **report.geometric_means(rows)}


def _row(job: str, ours: Row, their_seconds: float) -> Row:
    return {"job": job, **ours, "dm-clrs s": their_seconds, "ratio": their_seconds / ours["s"]}


def _by_clrs_data(job: Callable[[ModuleType, Sequence[str]], Row], names: Sequence[str]) -> Row:
    """Runs a job on clrs_data. A module cannot be pickled, so the job's process supplies it."""
    return job(cd, names)


def _time_and_count_programs(job: Callable[[], object]) -> Row:
    """A job's seconds with no persistent cache, and how many programs the job compiled."""
    jax.config.update("jax_enable_compilation_cache", False)
    start = time.process_time()
    with timing.compilations() as compiled:
        seconds = timing.seconds(job)
    return {"s": seconds, "CPU s": time.process_time() - start, "programs": len(compiled)}


def _first_batch_row(source: str, name: str, problem: Row, other: pathlib.Path | None) -> Row:
    """A first batch's seconds, and how many times as long the others take."""
    row = timing.in_new_process(_time_first_batch, source, name, problem)
    if other:
        theirs = timing.in_checkout(other, _time_first_batch, source, name, problem)
        row["over the other"] = theirs["s"] / row["s"]
        row["over the other, CPU"] = theirs["CPU s"] / row["CPU s"]
    row["dm-clrs s"] = timing.by_dm_clrs(_time_their_first_batch, source, name)
    return row


def _draw_problem(name: str) -> Row:
    """The arguments of `trace` for one problem at n=16."""
    drawn = cd.make(name, 16).problems(jax.random.key(0), 1)
    fields = {field: np.asarray(values[0]) for field, values in drawn.items()}
    if "split" not in fields:
        return fields
    text, pattern = np.split(fields["symbols"], [fields["split"]])
    return {"text": text, "pattern": pattern}


def _time_first_batch(source: str, name: str, problem: Row) -> Row:
    key = jax.random.key(0)  # This also starts the back end.

    def first_round() -> object:
        tasks = cd.training_tasks(name)
        return list(itertools.islice(cd.Loader(tasks, 32), len(tasks)))

    jobs = {
        "build_sampler": lambda: cd.build_sampler(name, -1, 16, seed=0)[0].next(32),
        "trace": lambda: cd.trace(name, **problem),
        "task.sample": lambda: cd.make(name, 16).sample(key, 32),
        "Loader": first_round,
    }
    return _time_and_count_programs(jobs[source])


def _time_their_first_batch(clrs: ModuleType, source: str, name: str) -> float:
    """dm-clrs's seconds for as many samples. Only for `build_sampler` does it survey lengths."""
    lengths = [task.length for task in cd.training_tasks(name)] if source == "Loader" else [16]
    surveys = source == "build_sampler"
    batch_size = 1 if source == "trace" else 32

    def first_batch(length: int) -> object:
        sampler, _ = clrs.build_sampler(name, -1, length, seed=0, track_max_steps=surveys)
        return sampler.next(batch_size)

    return timing.seconds(lambda: [first_batch(length) for length in lengths])


def _time_mixed_recipe(names: Sequence[str]) -> Row:
    """Times the first batch of each algorithm's training recipe, as one task of mixed lengths."""

    def first_batch(name: str) -> object:
        tasks = cd.training_tasks(name, mixed=True)
        return next(cd.Loader(tasks, 32))

    return _time_and_count_programs(lambda: [first_batch(name) for name in names])


def _time_seeded_recipe(library: ModuleType, names: Sequence[str]) -> Row:
    """Times the first batch of a seeded sampler, for each algorithm and training length."""

    def first_batch(name: str, options: Mapping[str, object]) -> object:
        keywords = {key: value for key, value in options.items() if key in _SAMPLER_OPTIONS}
        sampler, _ = library.build_sampler(name, -1, seed=0, **keywords)
        return sampler.next(32)

    tasks = [(name, task.options) for name in names for task in cd.training_tasks(name)]
    return _time_and_count_programs(lambda: list(itertools.starmap(first_batch, tasks)))


def _make_validation_text(
    generator: Callable[..., Iterator[object]],
    names: Sequence[str],
    seeds: Sequence[int],
    count: int,
) -> None:
    """Makes and drops `count` records for each seed, algorithm and validation length."""
    for seed, name in itertools.product(seeds, names):
        for length in cd.clrs_text.preset_lengths("val")[name]:
            records = generator(
                {name: [length]}, count, use_hints=False, seed=seed, num_decimals_in_float=None
            )
            timing.exhaust(records)


def _time_our_text(names: Sequence[str]) -> Row:
    generator = cd.clrs_text.clrs_generator
    return _time_and_count_programs(
        lambda: _make_validation_text(generator, names, _SEEDS, _RECORDS)
    )


def _time_their_text(clrs: ModuleType, names: Sequence[str]) -> float:
    generator = clrs.clrs_text.huggingface_generators.clrs_generator
    return timing.seconds(
        lambda: _make_validation_text(generator, names, _SEEDS[:1], _THEIR_RECORDS)
    )


def _time_sampler_per_item(library: ModuleType, names: Sequence[str]) -> Row:
    """Times building a sampler with a new seed and taking one sample, once that is warm."""
    seeds = itertools.count()

    def one_item(name: str) -> object:
        sampler, _ = library.build_sampler(name, -1, 16, seed=next(seeds), track_max_steps=False)
        return sampler.next(1)

    def warm_seconds(name: str) -> float:
        call = functools.partial(one_item, name)
        timing.warm_up(call)
        return timing.median_seconds(call, calls=8)

    return {"s": statistics.geometric_mean(map(warm_seconds, names))}


def _arrays_to_sort() -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.uniform(size=size) for size in _TRACED_SIZES]


def _time_our_trace() -> Row:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        file = pathlib.Path(folder, "problems.json")
        file.write_text(json.dumps([{"key": array.tolist()} for array in _arrays_to_sort()]))
        return _time_and_count_programs(lambda: _run("trace", "quicksort", str(file), "--no-cache"))


def _run(*command: str) -> None:
    """Runs the `clrs-data` command, and raises if it fails, so that no failure is timed."""
    status = main(list(command))
    if status:
        raise RuntimeError(f"clrs-data {' '.join(command)} ended with status {status}.")


def _time_their_trace(clrs: ModuleType) -> float:
    def sort(array: np.ndarray) -> np.ndarray:
        result, _ = clrs.algorithms.quicksort(array)
        return result

    return timing.seconds(lambda: [sort(array) for array in _arrays_to_sort()])
