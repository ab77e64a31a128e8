import faulthandler
import gc
import os
import pathlib
import signal

import hypothesis
import jax
import pytest

jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_num_cpu_devices", 4)
# The two workers share what they compile, and a second run compiles little.
_CACHE = pathlib.Path(__file__).parents[1] / ".pytest_cache" / "jax"
jax.config.update("jax_compilation_cache_dir", str(_CACHE))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
# Tracing makes millions of small objects, and notes where each operation came from.
gc.set_threshold(100_000, 50, 100)
jax.config.update("jax_traceback_in_locations_limit", 0)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50
)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    """Compiling is most of the tests' time, and takes a fifth as long without XLA's optimizer.

    That changes how XLA fuses and rounds, so `-m "optimized ..."` compiles as users' programs do.
    """
    if not config.option.markexpr.startswith("optimized"):
        quick = "--xla_backend_optimization_level=0"
        if jax.__version_info__ < (0, 11):  # XLA aborts on a flag that it has dropped.
            quick += " --xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {quick}"
    if os.name == "posix":  # Shows where an endless test was.
        faulthandler.register(signal.SIGPROF, os.dup(2), chain=True)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    """Applies `slow_except`. absl ends the id of a case with its parameters."""
    for item in items:
        if mark := item.get_closest_marker("slow_except"):
            parameters = item.cls(item.name).id().partition(" ")[2]
            if not any(text in parameters for text in mark.args):
                item.add_marker("slow")


@pytest.fixture(autouse=True)
def _stopped_if_endless(request):
    """The signal ends the process even inside XLA. It counts CPU time, not waiting."""
    if os.name != "posix":
        yield
        return
    is_quick = request.config.option.markexpr == "not slow"
    signal.setitimer(signal.ITIMER_PROF, 120 if is_quick else 1200)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
