import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import models

TASK = cd.make("bfs", (3, 5))
CALLS = itertools.count()


def first_neighbour(batch):
    return np.argmax(batch.probe("adj").data, -1)


def last_hint(batch):
    return batch.probe("pi_h").data[-1 + batch.features.lengths, np.arange(16)]


def by_batch_statistics(batch):
    adjacency = batch.probe("adj").data
    return np.argmax(adjacency - adjacency.mean(0, keepdims=True), -1)


class Tensor:
    """What is read of a PyTorch tensor that has a gradient, and so cannot be made an array."""

    dtype = "torch.int64"

    def __init__(self, values):
        self.shape = values.shape
        self._values = values

    def detach(self):
        return self

    def numpy(self, force):
        return self._values


class CheckModelTest(parameterized.TestCase):
    def check(self, parents, task=TASK):
        def predict(task, batch):
            return {"pi": parents(jax.device_get(batch))}

        cd.testing.check_model(predict, task, jit=False)

    def test_a_sound_model_passes_and_is_asked_with_a_task_that_fits(self):
        sizes = set()

        def predict(task, batch):
            sizes.add((task.num_nodes, batch.probe("pos").data.shape[1]))
            on_padding = np.where(batch.probe("node_mask").data, 0, np.nan)
            return {"pi": first_neighbour(batch) + on_padding}

        cd.testing.check_model(predict, TASK, jit=False)
        self.assertEqual(sizes, {(5, 5), (10, 10)})

    @parameterized.parameters(
        (lambda batch: batch.probe("pi").data, "depend on the outputs: 'pi' of sample 0"),
        (last_hint, "depend on hints past the first row"),
        (lambda batch: first_neighbour(batch) * (len(batch.probe("pi_h").data) > 1), "of rows"),
        (by_batch_statistics, "other samples in the batch"),
        (lambda batch: first_neighbour(batch) % (batch.features.lengths[0] + 0), "other samples"),
        (
            lambda batch: (
                np.argmin(batch.probe("pos").data[:, ::-1], 1)[:, None] + 0 * first_neighbour(batch)
            ),
            "how much padding",
        ),
        (lambda batch: first_neighbour(batch) * np.nan, "not finite"),
        (lambda batch: first_neighbour(batch) - 1, "not finite"),
        (lambda batch: first_neighbour(batch) * (next(CALLS) % 2), "between equal calls"),
    )
    def test_each_fault_is_named(self, parents, message):
        self.assertRaisesRegex(AssertionError, message, self.check, parents)

    def test_a_model_built_without_hints(self):
        weights = np.ones((2, 1), np.float32)  # For `pos` and `s`. Each hint would add a row.

        def predict(task, batch):
            nodes = np.asarray(cd.supervision.view(batch).nodes)
            return {"pi": first_neighbour(batch) * (nodes @ weights >= 0)[..., 0]}

        with self.assertRaisesRegex(ValueError, "matmul") as caught:
            cd.testing.check_model(predict, TASK, jit=False)
        self.assertIn("pass hints=False", caught.exception.__notes__[0])
        cd.testing.check_model(predict, TASK, jit=False, hints=False)

    def test_a_leak_is_found_without_hints_too(self):
        def predict(task, batch):
            return {"pi": batch.probe("pi")}

        with self.assertRaisesRegex(AssertionError, "depend on the outputs"):
            cd.testing.check_model(predict, TASK, jit=False, hints=False)

    def test_tensors_are_predictions(self):
        self.check(lambda batch: Tensor(first_neighbour(batch)))
        with self.assertRaisesRegex(AssertionError, "hints past the first row"):
            self.check(lambda batch: Tensor(last_hint(batch)))

    def test_running_to_the_batchs_longest_is_found(self):
        def parents(batch):
            return (first_neighbour(batch) + batch.features.lengths.max()) % 3

        self.assertRaisesRegex(AssertionError, "other samples", self.check, parents)

    @parameterized.parameters(
        "bfs(length=(3, 5), sparse=True)",
        "insertion_sort(length=(3, 5), permutations=True)",
        "floyd_warshall(length=4)",
        "kmp_matcher(length=(8, 10))",
        "lcs_length(length=(6, 8))",
        "segments_intersect(length=(4, 8))",
        "bfs(length=(4, 9), graph=grid)",
    )
    @pytest.mark.slow
    def test_an_unrolled_model_passes_unless_it_is_forced(self, text):
        task = cd.Task.from_config(text)
        cd.testing.check_model(models.predict, task)
        if task.max_steps > 2:
            with self.assertRaisesRegex(AssertionError, "hints past the first row"):
                cd.testing.check_model(lambda *x: models.predict(*x, teacher_forcing=1), task)

    @pytest.mark.slow
    def test_a_mean_over_padding_is_found_under_jit(self):
        def predict(task, batch):
            keys = batch.probe("key").data
            return {
                "min": jax.nn.one_hot(
                    jnp.argmin(
                        abs(keys - keys.mean(1, keepdims=True)) - 9 * batch.probe("node_mask").data,
                        1,
                    ),
                    task.num_nodes,
                )
            }

        with self.assertRaisesRegex(AssertionError, "how much padding"):
            cd.testing.check_model(predict, cd.make("minimum", (3, 5)))


if __name__ == "__main__":
    absltest.main()
