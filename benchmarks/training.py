"""How much of a training step is data: dm-clrs's MPNN baseline at n=16, beside both samplers."""

import functools
from collections.abc import Iterator, Sequence
from types import ModuleType

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.generation import BATCH_SIZE
from benchmarks.timing import Row

_ALGORITHMS = ("bfs", "dijkstra", "activity_selector")
_WIDTHS = (32, 128)


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each of `_ALGORITHMS` in `names`, at each width of the model."""
    for name in _ALGORITHMS:
        if name not in names:
            continue
        for width in _WIDTHS:
            yield {"algorithm": name, "width": width, **timing.by_dm_clrs(_time_step, name, width)}


def _time_step(clrs: ModuleType, name: str, width: int) -> Row:
    """The time of the model's update, and the share of a step that each library's batch takes."""
    ours, spec = cd.build_sampler(name, -1, 16, seed=0)
    theirs, _ = clrs.build_sampler(name, -1, 16, seed=0, track_max_steps=False)
    batch = ours.next(BATCH_SIZE)
    processor = clrs.get_processor_factory("mpnn", use_ln=True, nb_triplet_fts=0)
    model = clrs.models.BaselineModel([spec], [batch], processor, width, encode_hints=True)
    model.init([batch.features], seed=0)
    update = functools.partial(model.feedback, jax.random.PRNGKey(0), batch, 0)
    timing.seconds(update)
    model_seconds = timing.median_seconds(update)
    row = {"model ms": 1e3 * model_seconds}
    for library, sampler in (("dm-clrs", theirs), ("clrs-data", ours)):
        data_seconds = timing.median_seconds(functools.partial(sampler.next, BATCH_SIZE))
        row[f"data %, {library}"] = 100 * data_seconds / (data_seconds + model_seconds)
    return row
