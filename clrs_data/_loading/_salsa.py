"""The splits of SALSA-CLRS (Minder et al., 2023)."""

import math
from collections.abc import Iterator
from typing import Any

from clrs_data._loading._split import TRAINING_STREAM, Split
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Uniform
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, make
from clrs_data.specs import Feedback

SALSA_ALGORITHMS = ("bfs", "dfs", "dijkstra", "mst_prim", "fast_mis", "eccentricity")


def _erdos_renyi(n: int) -> dict[str, object]:
    """The options for `p` from one to three times the threshold of connectedness, log(n) / n."""
    return {"graph": "sparse_erdos_renyi", "p": Uniform(math.log(n) / n, 3 * math.log(n) / n)}


_SIZES = (16, 80, 160, 800, 1600)
_RINGS = {"graph": "watts_strogatz", "k": (4, 6, 8), "p": Uniform(0.05, 0.2), "ring_order": True}
SALSA_SPLITS: dict[str, dict[str, Any]] = {  # A split's seed is its place here, from 1.
    "train": {"length": (4, 7, 11, 13, 16), **_erdos_renyi(16)},
    "val": {"length": 16, **_erdos_renyi(16)},
    **{f"er_{n}": {"length": n, **_erdos_renyi(n)} for n in _SIZES},
    **{f"ws_{n}": {"length": n, **_RINGS} for n in _SIZES},
    **{f"delaunay_{n}": {"length": n, "graph": "delaunay"} for n in _SIZES},
}


def salsa_task(name: str, split: str) -> Task:
    """A sparse task with the distribution of one of SALSA-CLRS's splits.

    Args:
      name: "bfs", "dfs", "dijkstra", "mst_prim", "fast_mis" or "eccentricity".
      split: "train", "val", or "er_N", "ws_N" or "delaunay_N" for an N of 16, 80, 160, 800 or 1600.
    """
    if name not in SALSA_ALGORITHMS:
        raise ValueError(checks.unknown("SALSA-CLRS algorithm", name, SALSA_ALGORITHMS))
    if not isinstance(split, str) or split not in SALSA_SPLITS:
        raise ValueError(checks.unknown("SALSA-CLRS split", split, SALSA_SPLITS))
    if not registry.is_built_in(registry.lookup(name)):
        raise ValueError(f"This process has registered its own {name}. Give that another name.")
    return make(name, directed=False, sparse=True, **SALSA_SPLITS[split])


def salsa_batches(name: str, split: str, batch_size: int) -> Iterator[Feedback]:
    """Each sample of a split once: 10,000 with hints for "train", and 1,000 without for the rest.

    They are the items of a `TaskSource` of `salsa_task(name, split)`, whose seed is the split's
    place in the list, from 1. So they are the same for everyone, at any batch size.
    """
    return iter(salsa_split(name, split).batches(batch_size, hints=split == "train"))


def salsa_split(name: str, split: str) -> Split:
    """One of SALSA-CLRS's splits. It draws from its seed's own key, as a `TaskSource` does."""
    task = salsa_task(name, split)
    num_samples = 10_000 if split == "train" else 1000
    seed = list(SALSA_SPLITS).index(split) + 1
    columns = {"length": task.length, "graph": SALSA_SPLITS[split]["graph"]}
    return Split(task, split, num_samples, seed, columns, stream=TRAINING_STREAM)
