"""XLA drops an axis of one and then fuses differently, which has made compiling take for ever."""

import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import child

# In a process of its own, which can be killed. The key is an argument: a constant one hides it.
_CODE = """
    import sys, jax, clrs_data as cd
    for name in sys.argv[1:]:
        task, key = cd.make(name, 16, random_pos=True), jax.random.key(0)
        assert task.sample(key, 1).features.lengths[0] > 0
"""


@pytest.mark.optimized
class SmallBatchesTest(parameterized.TestCase):
    @pytest.mark.slow
    def test_optimal_bst(self):
        child.run(_CODE, "optimal_bst")

    @pytest.mark.slow
    def test_every_algorithm(self):
        child.run(_CODE, *cd.SPECS)


if __name__ == "__main__":
    absltest.main()
