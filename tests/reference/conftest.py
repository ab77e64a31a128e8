import functools
import pathlib
import warnings

import jax
import numpy as np
import pytest

jax.config.update("jax_num_cpu_devices", 1)  # Its models fail on several.

with warnings.catch_warnings(action="ignore"):
    import clrs  # noqa: F401
    from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True


def pytest_collection_modifyitems(items):
    """dm-clrs, Haiku and TensorFlow use much that is deprecated."""
    for item in items:
        if pathlib.Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.filterwarnings("ignore"))


@pytest.fixture(autouse=True)
def as_the_reference_needs(monkeypatch):
    """Its ties depend on the CPU unless sorting is stable, and its models promote ranks."""
    monkeypatch.setattr(np, "argsort", functools.partial(np.argsort, stable=True))
    with jax.numpy_rank_promotion("allow"):
        yield
