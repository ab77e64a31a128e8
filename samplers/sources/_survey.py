"""A quantile of some measure of random samples, such as their steps or their tokens."""

import math
from collections.abc import Callable

import jax
import numpy as np
from jax import Array

from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, memory, own_transfers

_BLOCK_BYTES = 2**26


def surveyed_quantile(
    measure: Callable[[Array, int], Array | np.ndarray],
    share: float,
    *,
    num_samples: int,
    seed: int,
    sample_bytes: int,
) -> int:
    """The least measured value that is at or above the `share` quantile of the measures.

    Samples are measured in blocks of one size, so one program serves them all. The work is done at
    once, even inside a caller's `jit`.

    Args:
      measure: A function of a key and a count that gives integers `[count]`. A negative one marks
        a sample that has no measure, which is left out.
      share: From 0 to 1.
      num_samples: How many samples to measure.
      seed: Block `i` has the key `threefry.seed_key(seed, i)`.
      sample_bytes: The memory that one sample takes, which sets the size of a block.
    """
    share = checks.real("share", share, 0, 1)
    num_samples = checks.integer("num_samples", num_samples, 1)
    seed = checks.seed(seed)
    block_size = memory.samples_within(_BLOCK_BYTES, sample_bytes, num_samples)
    blocks = []
    with jax.core.eval_context(), own_transfers():
        for number in range(math.ceil(num_samples / block_size)):
            key = threefry.seed_key(seed, number)
            blocks.append(np.asarray(measure(key, block_size)))
    measures = np.concatenate(blocks)[:num_samples]
    measures = measures[measures >= 0]
    if measures.size == 0:
        raise ValueError(f"None of {num_samples} samples could be measured. Check their options.")
    return int(np.quantile(measures, share, method="higher"))
