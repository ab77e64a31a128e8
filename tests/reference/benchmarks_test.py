import os
from unittest import mock

import tensorflow as tf
from absl.testing import absltest, parameterized

from benchmarks import timing


class BenchmarksTest(parameterized.TestCase):
    def test_the_gpu_is_hidden_from_tensorflow_alone(self):
        self.enterContext(mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES="0"))
        # TensorFlow refuses the real call once another test has used it.
        with mock.patch.object(tf.config, "set_visible_devices") as set_visible_devices:
            timing.import_dm_clrs()
        self.assertEqual(os.environ["CUDA_VISIBLE_DEVICES"], "0")
        set_visible_devices.assert_called_once_with([], "GPU")


if __name__ == "__main__":
    absltest.main()
