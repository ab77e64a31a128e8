"""How the data is made. It offers the names of dm-clrs's module of the same name."""

from clrs_data.samplers.sources import Sampler, build_sampler
from clrs_data.samplers.transforms import (
    process_permutations,
    process_pred_as_input,
    process_random_pos,
)
from clrs_data.specs import CLRS30, Features, FeaturesChunked, Feedback, Trajectory

__all__ = [
    "CLRS30",
    "Features",
    "FeaturesChunked",
    "Feedback",
    "Sampler",
    "Trajectory",
    "build_sampler",
    "process_permutations",
    "process_pred_as_input",
    "process_random_pos",
]
