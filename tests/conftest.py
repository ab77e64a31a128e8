import hypothesis
import jax
import pytest

jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_num_cpu_devices", 4)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="class")
def free_compiled_programs():
    """Each holds a hundred or more memory maps, and Linux allows a process 65,530."""
    yield
    jax.clear_caches()
