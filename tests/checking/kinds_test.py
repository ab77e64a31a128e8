"""Where `compare_trees` allows no rounding."""

import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd


class KindsTest(parameterized.TestCase):
    @parameterized.parameters(bool, np.uint8, np.int32)
    def test_a_float_must_equal_what_is_no_float(self, dtype):
        whole, near = np.ones(2, dtype), np.array([1, 1 + 1e-9])
        for a, b in ((whole, near), (near, whole)):
            with self.assertRaisesRegex(ValueError, r"index \[1\]"):
                cd.compare_trees(a, b, check_dtypes=False)


if __name__ == "__main__":
    absltest.main()
