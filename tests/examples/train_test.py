import contextlib
import dataclasses
import runpy

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from examples import train, train_sparse, train_text
from network import loop
from tests import temporary
from tests.child import ROOT
from tests.models import small_task


@pytest.mark.slow
class TrainTest(parameterized.TestCase):
    @pytest.mark.optimized
    def test_a_short_run_learns_two_algorithms(self):
        report = train.main(["bfs", "bellman_ford", "--steps=200", "--processor=mpnn", "--mixed"])
        scores = {row["label"]: row["score"] for row in report.rows}
        for name in ("bfs", "bellman_ford"):  # A random neighbour scores about 0.25.
            self.assertGreater(scores[f"{name} val"], 0.6)
            self.assertGreater(scores[f"{name} test"], 0.3)

    @pytest.mark.optimized
    def test_a_short_sparse_run_carries_over_to_1600_nodes(self):
        *_, row = train_sparse.experiment(train_sparse.TASK.default, 300).rows
        self.assertEqual(row["length"], 1600)
        self.assertGreater(row["score"], 0.6)

    @pytest.mark.optimized
    def test_a_transformer_learns_the_least_of_two(self):
        plot = temporary.folder(self) / "accuracy.png"
        found = train_text.main(f"minimum(length=2) --longer 3 --steps 400 --plot {plot}".split())
        self.assertEqual(list(found), [2, 3])
        self.assertGreater(found[2], 0.8)
        self.assertStartsWith(plot.read_bytes(), b"\x89PNG")

    def test_the_baseline_saves_its_table_and_plot(self):
        self.enterContext(contextlib.chdir(folder := temporary.folder(self)))
        script = ROOT / "examples/baseline.py"
        self.enterContext(absltest.mock.patch("sys.argv", ["", f"{ROOT}/examples/baseline.yaml"]))
        rows = runpy.run_path(str(script))["report"].rows
        self.assertEqual([0.4 < row["score"] < 0.9 for row in rows], [True] * 12)
        self.assertCountEqual([x.name for x in folder.iterdir()], ["scores.md", "scores.png"])

    @parameterized.parameters(cd.CLRS_30_ALGS)
    def test_a_step_has_a_finite_loss_and_gradient(self, name):
        task, settings = small_task(name), loop.Settings(width=4, batch_size=2)
        parts = loop.initial_state([task], settings)["parts"]
        batch = task.sample(jax.random.key(0), 2, max_steps=min(task.max_steps, 4))
        parts, _, loss = loop.update(settings, task, parts, None, batch, 0, 1e-3)
        self.assertBetween(loss, 1e-3, 1e4)
        for part in parts.values():  # Adam's first moment is a tenth of the gradient.
            self.assertTrue(all(np.isfinite(x).all() for x in jax.tree.leaves(part)))
            self.assertTrue(any(np.any(x) for x in jax.tree.leaves(part["moments"].mu)))

    @parameterized.parameters(("mpnn", "insertion_sort"), ("triplet_gmpnn", "matrix_chain_order"))
    def test_the_network_is_sound(self, processor, name):
        model, task = loop.Settings(width=8, processor=processor).model, small_task(name)
        params = jax.jit(model.init)(jax.random.key(0), (task,))
        cd.testing.check_model(jax.tree_util.Partial(model.predict, params), task)


class ArgumentsTest(absltest.TestCase):
    def test_flags_become_settings(self):
        given = train.parse(["bfs", "dfs", "--steps", "7", "--seed", "3", "--checkpoint", "runs"])
        self.assertEqual(train.settings_of(given), loop.Settings(steps=7, seed=3))
        self.assertEqual((given.tasks, given.checkpoint.name), (["bfs", "dfs"], "runs"))
        self.assertEqual(train.parse([]).tasks, ["bfs"])

    def test_a_task_with_its_own_graphs_is_scored_on_the_benchmarks(self):
        (task,) = train.tasks_of("bfs(length=[4, 5], graph=tree, reverse_pointers=True)", True)
        (split,) = cd.suites.clrs30(train.benchmark_task(task)).values()
        self.assertEqual((split.task.spec, split.task.num_nodes), (task.spec, 64))

    def test_the_papers_steps_are_for_each_algorithm_and_flags_override(self):
        found = train.settings_of(train.parse(["bfs", "dfs", "--paper", "--mixed"]))
        wanted = dataclasses.replace(train.PAPER, steps=20_000, validate_every=100, mixed=True)
        self.assertEqual(found, wanted)


if __name__ == "__main__":
    absltest.main()
