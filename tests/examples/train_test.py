import pytest
from absl.testing import absltest, parameterized

from examples import train


@pytest.mark.slow
class TrainTest(parameterized.TestCase):
    @parameterized.parameters("--steps 150", "--steps 150 --chunk-length 4")
    def test_a_short_run_learns(self, arguments):
        scores = train.main(arguments.split())
        self.assertGreater(scores[16], 0.7)  # A random neighbour scores about 0.25.
        self.assertGreater(scores[64], 0.3)


if __name__ == "__main__":
    absltest.main()
