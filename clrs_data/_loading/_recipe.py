"""The training data of "A Generalist Neural Algorithmic Learner" (Ibarz et al., 2022)."""

from typing import Any

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.samplers.sources import Task, make, reorders

_LENGTHS = (4, 7, 11, 13, 16)
_MATCHER_LENGTHS = (20,)  # The text and a needle of 1 to 8 symbols, which supplies the variety.
_EDGE_PROBABILITIES = tuple(0.1 + 0.1 * i for i in range(9))
# Their trajectories grow with the number of edges, so they get half of each probability.
_SPARSER = ("articulation_points", "bipartite_matching", "bridges", "mst_kruskal")


def training_tasks(name: str) -> tuple[Task, ...]:
    """The tasks on which dm-clrs's training script trains an algorithm, ready for a `Loader`.

    Lengths are 4, 7, 11, 13 and 16, and edge probabilities 0.1 to 0.9. The string matchers have
    one task, of 20 nodes. All use `random_pos` and `permutations`, and `pred_as_input` if they can.
    """
    algorithm = registry.lookup(name)
    known = option_names(algorithm.distribution)
    options: dict[str, Any] = {"random_pos": True, "permutations": True}
    if "p" in known:
        options["p"] = tuple(p / 2 if name in _SPARSER else p for p in _EDGE_PROBABILITIES)
    if "length_needle" in known:
        options["length_needle"] = -8
    options["pred_as_input"] = not reorders(algorithm, algorithm.distribution(_LENGTHS[-1]))
    lengths = _MATCHER_LENGTHS if "length_needle" in known else _LENGTHS
    return tuple(make(name, length, **options) for length in lengths)
