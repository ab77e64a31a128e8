"""dm-clrs's own tests, read from the installed package, with only their imports changed."""

import importlib.resources
import re
import unittest

import numpy as np
import pytest

FAMILIES = "divide_and_conquer dynamic_programming geometry graphs greedy searching sorting strings"
FILES = ["evaluation", "probing", "samplers", "dataset", "clrs_text/clrs_utils"]
FILES += ["clrs_text/huggingface_generators", *(f"algorithms/{x}" for x in FAMILIES.split())]
EXCEPTIONS = {
    "test_is_collinear": "It calls a private name.",
    "test_string_matching": "One of its patterns is absent, which the output cannot show.",
}


@pytest.fixture(autouse=True)
def _seeded():
    """They draw from NumPy's global generator, and on some draws a tie fails dm-clrs itself."""
    np.random.seed(0)


def _ported(file):
    source = importlib.resources.files("clrs._src").joinpath(f"{file}_test.py").read_text("utf-8")
    source = re.sub(r"^import clrs$", "import clrs_data.compat as clrs", source, flags=re.M)
    namespace = {"__name__": __name__}
    exec(
        compile(source.replace("clrs._src", "clrs_data.compat"), f"dm-clrs/{file}_test.py", "exec"),
        namespace,
    )
    for name, case in namespace.items():
        if isinstance(case, type) and issubclass(case, unittest.TestCase):
            for pattern, reason in EXCEPTIONS.items():
                for method in filter(re.compile(pattern).match, list(vars(case))):
                    setattr(case, method, unittest.skip(reason)(getattr(case, method)))
            yield f"{name}_{file.replace('/', '_')}", case


globals().update(each for file in FILES for each in _ported(file))
