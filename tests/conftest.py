import os
import pathlib
import re

import hypothesis
import jax
import pytest

_QUICK_SHARE = 12

jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_num_cpu_devices", 4)
# The two workers share what they compile, and a second run compiles little.
_CACHE = pathlib.Path(__file__).parents[1] / ".pytest_cache" / "jax"
jax.config.update("jax_compilation_cache_dir", str(_CACHE))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50
)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    """Compiling is most of the tests' time, and takes a fifth as long without XLA's optimizer.

    That changes how XLA fuses and rounds, so `-m optimized` compiles as users' programs do.
    """
    if config.option.markexpr != "optimized":
        quick = "--xla_backend_optimization_level=0"
        if jax.__version_info__ < (0, 11):  # XLA aborts on a flag that it has dropped.
            quick += " --xla_cpu_use_fusion_emitters=false"
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {quick}"


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    """Marks most of a sweep's cases as slow. absl ends each case's name with its number."""
    for item in items:
        number = re.search(r"\d+$", item.name)
        if item.get_closest_marker("sweep") and number and int(number[0]) % _QUICK_SHARE:
            item.add_marker("slow")
