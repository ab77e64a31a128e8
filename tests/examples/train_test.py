import contextlib
import runpy

import jax
import numpy as np
import optax
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from examples import train, train_sparse
from tests import temporary
from tests.child import ROOT


@pytest.mark.slow
class TrainTest(parameterized.TestCase):
    @pytest.mark.optimized
    def test_a_short_run_learns_two_algorithms(self):
        report = train.main(["bfs", "bellman_ford", "--steps", "500"])
        scores = {row["label"]: row["score"] for row in report.rows}
        for name in ("bfs", "bellman_ford"):  # A random neighbour scores about 0.25.
            self.assertGreater(scores[f"{name} val"], 0.6)
            self.assertGreater(scores[f"{name} test"], 0.3)

    @pytest.mark.optimized
    def test_a_short_sparse_run_carries_over_to_1600_nodes(self):
        *_, row = train_sparse.experiment(train_sparse.TASK.default, 300).rows
        self.assertEqual(row["length"], 1600)
        self.assertGreater(row["score"], 0.6)

    def test_the_baseline_saves_its_table_and_plot(self):
        self.enterContext(contextlib.chdir(folder := temporary.folder(self)))
        script = ROOT / "examples/baseline.py"
        self.enterContext(absltest.mock.patch("sys.argv", ["", f"{ROOT}/examples/baseline.yaml"]))
        rows = runpy.run_path(str(script))["report"].rows
        self.assertEqual([0.4 < row["score"] < 0.9 for row in rows], [True] * 12)
        self.assertCountEqual([x.name for x in folder.iterdir()], ["scores.md", "scores.png"])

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
