"""What makes up the CLRS-30 benchmark."""

import types

from clrs_data.specs._families import SPECS

ALGO_IDX_INPUT_NAME = "algo_idx"

CLRS30 = types.MappingProxyType(
    {
        "train": {"num_samples": 1000, "length": 16, "seed": 1},
        "val": {"num_samples": 32, "length": 16, "seed": 2},
        "test": {"num_samples": 32, "length": 64, "seed": 3},
    }
)

# Scripts index into this list, so it keeps dm-clrs's order: alphabetical but for the first two.
CLRS_30_ALGS = sorted(
    SPECS.keys() - {"bipartite_matching", "find_maximum_subarray"},
    key=lambda name: (name != "articulation_points", name),
)

# Algorithms with few outputs per sample are validated and tested on more samples.
_MULTIPLIERS = {
    "binary_search": 64,
    "find_maximum_subarray_kadane": 32,
    "kmp_matcher": 64,
    "minimum": 64,
    "naive_string_matcher": 64,
    "quickselect": 64,
    "segments_intersect": 64,
}
CLRS_30_ALGS_SETTINGS = {
    name: {"num_samples_multiplier": _MULTIPLIERS.get(name, 1)} for name in CLRS_30_ALGS
}
