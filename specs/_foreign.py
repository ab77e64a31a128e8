"""Other libraries' containers and arrays as ours: dm-clrs's `Feedback`, and PyTorch's tensors."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from clrs_data.specs._feedback import AnyArray, DataPoint, Features, FeaturesChunked, Feedback

_CONTAINERS = {Features._fields: Features, FeaturesChunked._fields: FeaturesChunked}


def as_feedback(given: Any) -> Feedback:
    """A batch, a chunk or a single sample in our containers. Its dtypes stay as they are."""
    fields = getattr(getattr(given, "features", None), "_fields", None)
    if fields not in _CONTAINERS:
        raise TypeError(f"Expected a Feedback, got {type(given).__name__}.")
    inputs, hints, *markers = given.features
    features = _CONTAINERS[fields](
        tuple(map(as_probe, inputs)), tuple(map(as_probe, hints)), *map(as_array, markers)
    )
    return Feedback(features, tuple(map(as_probe, given.outputs)))


def as_probe(given: Any) -> DataPoint:
    """Our `DataPoint` for anything that has its four attributes."""
    if not hasattr(given, "type_"):
        raise TypeError(f"Probes must be DataPoints, got {type(given).__name__}.")
    return DataPoint(given.name, given.location, given.type_, as_array(given.data))


def as_array(given: Any) -> AnyArray:
    """The values of a probe, a tensor or a nested list. NumPy's and JAX's arrays are untouched."""
    if hasattr(given, "type_"):
        return as_array(given.data)
    if isinstance(getattr(given, "dtype", None), np.dtype):
        return given
    if hasattr(given, "detach"):
        return _from_pytorch(given)
    is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(given))
    return jnp.asarray(given) if is_traced else np.asarray(given)


def _from_pytorch(tensor: Any) -> np.ndarray:
    """A tensor's values, whatever its device and whether or not it has a gradient."""
    if str(tensor.dtype) == "torch.bfloat16":  # PyTorch cannot hand NumPy this dtype.
        return tensor.float().numpy(force=True).astype(jnp.bfloat16)
    return tensor.numpy(force=True)
