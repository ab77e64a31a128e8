"""PyTorch's tensors as predictions and logits."""

import jax
import numpy as np
import torch
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision

TASK = cd.make("dijkstra", (3, 4))


def as_tensors(batch, floats=torch.float32):
    """The truth as a model gives it: pointers as int64, and floats that have a gradient."""
    tensors = {}
    for probe in (*batch.features.hints, *batch.outputs):
        tensor = torch.tensor(np.asarray(probe))
        is_float = tensor.is_floating_point()
        tensors[probe.name] = tensor.to(floats).requires_grad_() if is_float else tensor.long()
    return tensors


class TensorsTest(parameterized.TestCase):
    @parameterized.parameters(torch.float32, torch.float64, torch.bfloat16)
    def test_the_truth_scores_one(self, floats):
        batch = TASK.sample(jax.random.key(0), 4)
        truth = as_tensors(batch, floats)
        result = cd.Scores.of(batch, truth, algorithm=TASK).result()
        self.assertEqual([result[x] for x in ("score", "valid", "pi_h", "mark")], [1] * 4)
        self.assertEqual(cd.evaluate(batch, truth)["score"], 1)
        self.assertEqual(cd.evaluate_hints(batch, truth)["mark"], 1)
        self.assertTrue(cd.is_valid(TASK, batch, truth).all())

    def test_logits(self):
        batch = TASK.sample(jax.random.key(0), 4)
        logits = {"pi": 30.0 * torch.nn.functional.one_hot(as_tensors(batch)["pi"], 4)}
        self.assertLess(supervision.losses(batch, logits)["pi"], 1e-6)
        np.testing.assert_array_equal(
            supervision.predictions(batch, logits)["pi"], batch.probe("pi")
        )

    def test_a_suite_and_the_check_of_a_model(self):
        def predict(task, batch):
            return {"min": torch.softmax(-torch.tensor(np.asarray(batch.probe("key"))), -1)}

        task = cd.make("minimum", 4)
        cd.testing.check_model(predict, task, jit=False)
        report = cd.suites.run(predict, cd.suites.sweep(task, 8), jit=False, progress=False)
        self.assertEqual(report.rows[0]["score"], 1)


if __name__ == "__main__":
    absltest.main()
