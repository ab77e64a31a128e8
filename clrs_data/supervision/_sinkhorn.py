"""The normalisation that turns logits into a soft permutation."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data._batches import batch_program
from clrs_data._scoring import widened
from clrs_data.samplers.runtime import checks
from clrs_data.specs import AnyArray, as_array

_TEMPERATURE = 0.1  # As in the benchmark's decoder.
_TINY = 1e-12  # Keeps the logarithms of the Gumbel noise finite, as in the benchmark.
_NEVER = -1e9  # What the result holds on the diagonal and between real nodes and padding.
_LOWEST = -1e30  # Stands in for minus infinity, so that a row of nothing else can be normalised.


def sinkhorn(
    logits: AnyArray,
    node_mask: AnyArray | None = None,
    *,
    steps: int = 10,
    key: Array | None = None,
) -> Array:
    """Logits `[..., n, n]` as the log of a doubly stochastic matrix with an empty diagonal.

    It starts from `x = (logits + noise) / 0.1`, and `steps` times takes
    `x = log_softmax(log_softmax(x, rows), columns)` over the entries off the diagonal. Adding a
    constant to a row changes nothing, so a row that is masked throughout starts out uniform.

    It computes in float32 or wider. NaN or `+inf` between real nodes makes its whole matrix NaN.

    Args:
      logits: Entry (u, v) scores that u points to v.
      node_mask: `[..., n]`, if there is padding. Each node of the padding points to itself.
      steps: How often rows and columns are normalised.
      key: For the Gumbel noise that the benchmark adds in training.
    """
    logits = as_array(logits)
    node_mask = None if node_mask is None else as_array(node_mask)
    shape = logits.shape
    if len(shape) < 2 or shape[-2] != shape[-1]:
        raise ValueError(f"logits must be [..., n, n], got {list(shape)}.")
    if node_mask is not None and jnp.shape(node_mask)[-1:] != shape[-1:]:
        raise ValueError(f"node_mask must be [..., {shape[-1]}], got {list(jnp.shape(node_mask))}.")
    return _sinkhorn(logits, node_mask, key, steps=checks.integer("steps", steps, 1))


@batch_program
def _sinkhorn(
    logits: AnyArray, node_mask: AnyArray | None, key: Array | None, *, steps: int
) -> Array:
    logits = widened(logits)
    if key is not None:
        uniform = jax.random.uniform(key, logits.shape, jnp.float32)
        logits = logits - jnp.log(_TINY - jnp.log(uniform + _TINY))
    scaled = logits / _TEMPERATURE

    real = jnp.broadcast_to(True if node_mask is None else node_mask > 0, logits.shape[:-1])
    off_diagonal = jnp.broadcast_to(~jnp.eye(logits.shape[-1], dtype=bool), logits.shape)
    is_candidate = real[..., :, None] & real[..., None, :] & off_diagonal
    # Each node of the padding points to itself, as does a real node that has no other.
    is_alone = ~real | (real.sum(-1, keepdims=True) == 1)
    is_possible = is_candidate | (is_alone[..., None] & ~off_diagonal)

    # A NaN or an overflow is kept out of the arithmetic, so that a dead row's reaches no gradient.
    is_broken = jnp.any(is_candidate & ~(scaled < jnp.inf), (-2, -1), keepdims=True)
    start = jnp.maximum(jnp.where(is_candidate & ~is_broken, scaled, 0), _LOWEST)
    start = jnp.where(is_possible, start, -jnp.inf)

    def normalise(_: Array, x: Array) -> Array:
        return jax.nn.log_softmax(jax.nn.log_softmax(x, -1), -2)

    normalised = lax.fori_loop(0, steps, normalise, start)
    return jnp.where(is_broken, jnp.nan, jnp.where(is_possible, normalised, _NEVER))
