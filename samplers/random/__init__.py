"""Random numbers from a seed or a key, and the distributions' interface to both."""

from clrs_data.samplers.random import threefry
from clrs_data.samplers.random._distribution import Distribution, Random, option_names
from clrs_data.samplers.random._keyed import KeyedRandom, count_words, draw_keyed, draw_with
from clrs_data.samplers.random._seeded import SeededRandom, draw_seeded

__all__ = [
    "Distribution",
    "KeyedRandom",
    "Random",
    "SeededRandom",
    "count_words",
    "draw_keyed",
    "draw_seeded",
    "draw_with",
    "option_names",
    "threefry",
]
