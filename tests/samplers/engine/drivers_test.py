"""The form that the loop takes on an accelerator, run here on the CPU."""

from unittest import mock

import jax
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.engine import SizedProblem, drivers
from clrs_data.samplers.sources import setup_of
from tests import own_algorithms


def recorded(task, rows):
    problem = cd.distributions.Keys(np.random.default_rng(0).uniform(size=(16, 3)).astype("f4"))
    return jax.jit(lambda: drivers.record(setup_of(task).machine, SizedProblem(problem), rows))()


def as_on_an_accelerator():
    return mock.patch.object(jax.lax, "platform_dependent", lambda x, cpu, default: default(x))


class BlocksOfStepsTest(parameterized.TestCase):
    @parameterized.parameters(1, 2, 5, 12)  # The bound is 5, and sorted keys attain it.
    def test_steps_past_the_end_change_nothing(self, rows):
        expected = recorded(cd.make("quicksort", 3), rows)
        self.assertEqual(set(expected.features.lengths.tolist()), {3, 5})
        with as_on_an_accelerator():
            cd.compare_trees(recorded(cd.make("quicksort", 3), rows), expected)

    def test_an_endless_run_still_shows_one_row_past_its_bound(self):
        with as_on_an_accelerator():
            lengths = recorded(cd.make(own_algorithms.register(self), 3), None).features.lengths
        self.assertEqual(set(lengths.tolist()), {3, 4})

    def test_only_an_accelerator_gets_the_inner_loop(self):
        sample = jax.jit(lambda key: cd.make("minimum", 3).sample(key, 2))
        loops = [
            jax.export.export(sample, platforms=[platform])(jax.random.key(0))
            .mlir_module()
            .count("stablehlo.while")
            for platform in ("cpu", "cuda")
        ]
        self.assertEqual(loops, [1, 2])


if __name__ == "__main__":
    absltest.main()
