import jax
import numpy as np
import optax
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from examples import train, train_sparse


@pytest.mark.slow
class TrainTest(parameterized.TestCase):
    @pytest.mark.optimized
    def test_a_short_run_learns_two_algorithms(self):
        results = train.main(["bfs", "bellman_ford", "--steps", "500"])
        for name in ("bfs", "bellman_ford"):  # A random neighbour scores about 0.25.
            self.assertGreater(results[name, "val"]["score"], 0.6)
            self.assertGreater(results[name, "test"]["score"], 0.3)

    @pytest.mark.optimized
    def test_a_short_sparse_run_carries_over_to_1600_nodes(self):
        self.assertGreater(train_sparse.main(["--steps", "300"])[1600]["score"], 0.6)

    @parameterized.parameters(cd.CLRS_30_ALGS)
    def test_a_step_has_a_finite_loss_and_update(self, name):
        self.enterContext(absltest.mock.patch.object(train, "BATCH_SIZE", 2))
        self.enterContext(absltest.mock.patch.object(cd.Task, "estimate_steps", return_value=8))
        (task,), key, optimizer = (
            cd.training_tasks(name, mixed=True),
            jax.random.key(0),
            optax.sgd(1),
        )
        params = jax.jit(train.init_params)(key, [task])
        state = {"params": params, "moments": optimizer.init(params)}
        state, loss = train.make_step(task, optimizer)(state, key)
        self.assertBetween(loss, 1e-3, 1e4)
        self.assertTrue(all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state)))


if __name__ == "__main__":
    absltest.main()
