"""How much of a training step is data: dm-clrs's MPNN baseline at n=16, beside both samplers."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.generation import BATCH_SIZE
from benchmarks.timing import Row

_TRAINED = ("bfs", "dijkstra", "activity_selector")


def measure(names: Sequence[str]) -> Iterator[Row]:
    for name in (name for name in _TRAINED if name in names):
        for width in (32, 128):
            yield {"algorithm": name, "width": width, **timing.by_dm_clrs(_step, name, width)}


def _step(clrs: Any, name: str, width: int) -> Row:
    ours, spec = cd.build_sampler(name, -1, 16, seed=0)
    theirs, _ = clrs.build_sampler(name, -1, 16, seed=0, track_max_steps=False)
    batch = ours.next(BATCH_SIZE)
    processor = clrs.get_processor_factory("mpnn", use_ln=True, nb_triplet_fts=0)
    model = clrs.models.BaselineModel([spec], [batch], processor, width, encode_hints=True)
    model.init([batch.features], seed=0)
    update = functools.partial(model.feedback, jax.random.PRNGKey(0), batch, 0)
    timing.seconds(update)
    model_time = timing.median_seconds(update)
    row = {"model ms": 1e3 * model_time}
    for library, sampler in (("dm-clrs", theirs), ("clrs-data", ours)):
        data_time = timing.median_seconds(functools.partial(sampler.next, BATCH_SIZE))
        row[f"data %, {library}"] = 100 * data_time / (data_time + model_time)
    return row
