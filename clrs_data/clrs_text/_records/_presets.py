"""The sets of "The CLRS-Text Algorithmic Reasoning Language Benchmark" (Markeeva et al., 2024)."""

import functools
from collections.abc import Iterable, Iterator

from clrs_data.clrs_text._records._excluding import Excludable, Exclusion, Record
from clrs_data.clrs_text._records._generator import seeded_records
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import Lock, checks

# Each algorithm's longest length in training and in validation.
_LONGEST = {
    "activity_selector": (31, 40), "articulation_points": (19, 19), "bellman_ford": (31, 32),
    "bfs": (31, 41), "binary_search": (31, 64), "bridges": (5, 7), "bubble_sort": (10, 11),
    "dag_shortest_paths": (19, 19), "dfs": (23, 20), "dijkstra": (28, 25),
    "find_maximum_subarray_kadane": (31, 64), "floyd_warshall": (10, 11), "graham_scan": (31, 31),
    "heapsort": (10, 11), "insertion_sort": (31, 25), "jarvis_march": (12, 13),
    "kmp_matcher": (31, 64), "lcs_length": (10, 12), "matrix_chain_order": (10, 12),
    "minimum": (31, 64), "mst_kruskal": (10, 10), "mst_prim": (28, 26),
    "naive_string_matcher": (31, 64), "optimal_bst": (10, 10), "quickselect": (31, 64),
    "quicksort": (10, 12), "segments_intersect": (31, 64),
    "strongly_connected_components": (15, 16), "task_scheduling": (31, 41),
    "topological_sort": (23, 21),
}  # fmt: skip
_TRAINING_LENGTHS = (4, 5, 10, 11, 12, 15, 19, 23, 28, 31)
SEEDS_AND_COUNT = {"train": ((0,), 10_000), "val": ((3, 14, 35, 81, 94), 125)}

_validation_lock = Lock()


def preset_lengths(preset: str, algorithms: Iterable[str] | None = None) -> dict[str, list[int]]:
    """The lengths that a preset gives each of some algorithms, by default each of the 30."""
    if preset not in list(SEEDS_AND_COUNT):
        raise ValueError(checks.unknown("preset", preset, SEEDS_AND_COUNT))
    if algorithms is None:
        algorithms = _LONGEST
    elif isinstance(algorithms, str):
        algorithms = [algorithms]

    lengths = {}
    for name in algorithms:
        if name not in _LONGEST:
            raise ValueError(checks.unknown("CLRS-Text algorithm", name, _LONGEST))
        longest_in_training, longest_in_validation = _LONGEST[name]
        if preset == "train":
            lengths[name] = [n for n in _TRAINING_LENGTHS if n <= longest_in_training]
        else:
            lengths[name] = list(range(4, longest_in_validation + 1))
    return lengths


def preset_records(
    preset: str,
    algorithms: Iterable[str] | None = None,
    use_hints: bool = False,
    *,
    exclude: Iterable[Excludable] = (),
    short_floats: bool = False,
) -> Iterator[Record]:
    """The paper's records, as dm-clrs's `generate_clrs_text.py` makes them.

    "train" draws from seed 0, and "val" from the seeds 3, 14, 35, 81 and 94. Floats are printed in
    full, as by dm-clrs 2.0.3. The published sets, which dm-clrs 2.0.1 makes, round the same
    problems' floats after solving, so two numbers that decide an answer can be printed alike.
    `clrs-data text --preset NAME --layout dm-clrs` writes the script's own files.

    Args:
      preset: "train", with 10,000 for each algorithm and length, or "val", with 5 seeds of 125.
      algorithms: By default, all 30.
      use_hints: Whether answers show the steps.
      exclude: As in `clrs_generator`. The set is then no longer the paper's.
      short_floats: Whether to print three significant digits, as in the sets that were published.

    Returns:
      `clrs_generator`'s records and their `seed`, by algorithm, then length, then seed.
    """
    lengths = preset_lengths(preset, algorithms)
    excluded = Exclusion(exclude)
    return (
        record
        for name in lengths
        for length in lengths[name]
        for record in _records_at(preset, name, length, use_hints, excluded, short_floats)
    )


def validation_problems(name: str, num_nodes: int, use_hints: bool) -> Exclusion:
    """The problems that the paper's validation set has for an algorithm, at one size.

    A process works them out once. `use_hints` does not change them: it lets the caller's own
    compiled program serve here too.
    """
    with _validation_lock:  # Grain's threads would otherwise each do the work, side by side.
        return _validation_problems(name, num_nodes, use_hints)


@functools.cache
def _validation_problems(name: str, num_nodes: int, use_hints: bool) -> Exclusion:
    if name not in _LONGEST:
        return Exclusion(())
    # A size is not always the length: an algorithm may ignore it, and a task's options add to it.
    distribution_at = registry.lookup(name).distribution
    lengths = preset_lengths("val", name)[name]
    length = next((n for n in lengths if distribution_at(n).num_nodes == num_nodes), None)
    if length is None:
        return Exclusion(())
    return Exclusion(_records_at("val", name, length, use_hints, Exclusion(()), False))


def _records_at(
    preset: str, name: str, length: int, use_hints: bool, excluded: Exclusion, short_floats: bool
) -> Iterator[Record]:
    """A preset's records of one algorithm and length, one seed after another."""
    seeds, count = SEEDS_AND_COUNT[preset]
    for seed in seeds:
        records = seeded_records(
            {name: [length]}, count, use_hints, seed, None, excluded, short_floats
        )
        for record in records:
            yield record | {"seed": seed}
