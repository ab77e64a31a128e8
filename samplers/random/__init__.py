"""Random numbers from a seed or a key, and the distributions' interface to both."""

from clrs_data.samplers.random import threefry
from clrs_data.samplers.random._distribution import (
    TRAINING_PROBABILITIES,
    Distribution,
    option_names,
    with_real_nodes,
)
from clrs_data.samplers.random._keyed import KeyedRandom, count_words, draw_keyed, draw_with
from clrs_data.samplers.random._lanes import MOST_NODES_IN_LANES, draw_seeded
from clrs_data.samplers.random._mixture import Mixture, pad_to
from clrs_data.samplers.random._protocol import Random
from clrs_data.samplers.random._seeded import SeededRandom
