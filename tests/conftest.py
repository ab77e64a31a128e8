import os
import pathlib

import hypothesis
import jax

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
    """Compiling is most of the default suite's time, and these flags more than halve it.

    They change how XLA rounds, so any `-m` runs without them, as users do.
    """
    if config.option.markexpr == "not slow":
        quick = "--xla_backend_optimization_level=0"
        if jax.__version_info__ < (0, 11):  # XLA aborts on a flag that it has dropped.
            quick += " --xla_cpu_use_fusion_emitters=false"
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {quick}"
