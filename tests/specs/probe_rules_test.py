"""The values that an algorithm may give for a class or a permutation."""

import numpy as np
from absl.testing import absltest, parameterized

from clrs_data.specs import probe_fault


class ProbeRulesTest(parameterized.TestCase):
    @parameterized.parameters(
        ([0, 1, 0], True),
        ([-1, 0, 0], True),
        ([-1, 1, 0], True),  # One -1 masks the entry, as in the benchmark.
        ([-1, -1, -1], True),
        ([1, 1, 0], False),
        ([0, 0, 0], False),
        ([0, 2, 0], False),
    )
    def test_classes(self, value, sound):
        self.assertEqual(probe_fault(np.array(value), "graph", "categorical", 2) is None, sound)

    @parameterized.parameters(
        ([0, 0, 1], True),
        ([1, 2, 2], True),
        ([1, 2, 0], False),
        ([1, 2, 1], False),
        ([0, 1, 1], False),
    )
    def test_a_permutation_is_one_chain_that_ends_in_a_loop(self, value, sound):
        fault = probe_fault(np.array(value), "node", "should_be_permutation", 3)
        self.assertEqual(fault is None, sound)


if __name__ == "__main__":
    absltest.main()
