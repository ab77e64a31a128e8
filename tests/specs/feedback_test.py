"""A probe has the shape, rank and dtype of its data, and is a pytree all the same."""

import jax
import numpy as np
from absl.testing import absltest, parameterized

from clrs_data.specs import DataPoint


class DataPointTest(parameterized.TestCase):
    @parameterized.parameters(np.zeros, jax.numpy.zeros, jax.ShapeDtypeStruct)
    def test_it_describes_its_data(self, array):
        probe = DataPoint("pi", "node", "pointer", array((2, 3), np.int32))
        self.assertEqual((probe.shape, probe.ndim, probe.dtype), ((2, 3), 2, np.int32))
        self.assertEqual(jax.eval_shape(lambda same: same, probe).name, "pi")

    def test_without_an_array_it_has_no_shape(self):
        self.assertFalse(hasattr(DataPoint("pi", "node", "pointer", None), "shape"))


if __name__ == "__main__":
    absltest.main()
