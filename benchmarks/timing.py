"""How everything is timed: medians of blocked calls, in processes that share nothing."""

import contextlib
import functools
import multiprocessing
import pathlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeAlias
from unittest import mock

import jax
import jax.numpy as jnp

from benchmarks.memory import peak_bytes

Row: TypeAlias = dict[str, Any]


def seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - start


def median_seconds(call: Callable[[], Any], calls: int = 1) -> float:
    """Over 0.3 s and at least five runs, unless those would pass 2 s.

    Work that comes in bursts needs `calls` to span a burst: a run is the mean of that many calls.
    """
    times: list[float] = []
    while (spent := calls * sum(times)) < 0.3 or (len(times) < 5 and spent < 2):
        times.append(statistics.mean(seconds(call) for _ in range(calls)))
    return statistics.median(times)


def warm_up(call: Callable[[], Any]) -> None:
    """A sampler earns its own program within about a thousand batches, or a few seconds."""
    spent = 0.0
    for number in range(1100):
        spent += seconds(call) * (number > 0)
        if spent > 2.5:
            break


def recycling(call: Callable[..., Any]) -> Callable[[], Any]:
    """Hands each result of `call` to the next, as `into`."""
    last = None

    def again() -> Any:
        nonlocal last
        return (last := call(into=last))

    return again


def fill_seconds(like: Any, reuse: bool) -> float:
    """The limit: the time that `jit` takes to fill arrays of the same shapes, new or reused."""
    leaves = [(leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(like)]

    @functools.partial(jax.jit, donate_argnames="into", keep_unused=True)
    def fill(x: jax.Array, into: Any = None) -> Any:
        return [jnp.full(shape, x + i, dtype) for i, (shape, dtype) in enumerate(leaves)]

    fresh = functools.partial(fill, jnp.int32(1))
    call = recycling(fresh) if reuse else fresh
    seconds(call), seconds(call)
    return median_seconds(call)


def megabytes(tree: Any) -> float:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree)) / 1e6


@contextlib.contextmanager
def process(checkout: pathlib.Path | None = None) -> Iterator[ProcessPoolExecutor]:
    """A new process, which imports clrs_data from `checkout` if that is given."""
    with (
        tempfile.TemporaryDirectory() as first,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        if checkout:
            pathlib.Path(first, "clrs_data").symlink_to(checkout.resolve(True) / "clrs_data")
        with mock.patch.object(sys, "path", [first, *sys.path]):  # The process is given this.
            pool.submit(int)
        yield pool


def isolated(
    function: Callable[..., Row], *arguments: Any, checkout: pathlib.Path | None = None
) -> Row:
    """The function's row, from a new process, with that process's `peak MB`."""
    with process(checkout) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def by_dm_clrs(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(clrs, *arguments)`, in the one process that has imported dm-clrs."""
    return _dm_clrs_process().submit(_with_dm_clrs, function, *arguments).result()


def import_dm_clrs() -> Any:
    import tensorflow as tf

    # Or it takes the GPU's memory. JAX must still see the GPU, since dm-clrs's models train there.
    tf.config.set_visible_devices([], "GPU")
    import clrs
    import tensorflow_datasets as tfds
    from absl import logging
    from tensorflow_datasets.core.utils import gcs_utils

    tfds.disable_progress_bar()
    gcs_utils._is_gcs_disabled = True  # Or it looks for datasets in a cloud bucket.
    logging.set_verbosity(logging.ERROR)
    return clrs


@functools.cache
def _dm_clrs_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _with_dm_clrs(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(import_dm_clrs(), *arguments)


def _with_peak(function: Callable[..., Row], *arguments: Any) -> Row:
    return function(*arguments) | {"peak MB": peak_bytes() / 1e6}
