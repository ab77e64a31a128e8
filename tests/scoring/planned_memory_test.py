"""What XLA plans for each function of a batch, at ten times the usual size. Nothing is run."""

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import memory

KEY, BATCH_SIZE, ROWS = np.zeros(2, np.uint32), 2, 2
COPIES = 8  # Of the arguments and results.
MATRICES = 24  # For each dense sample. An array of n³ is 160 of them.


def plans(task):
    """For each function: its scratch bytes, and those of what goes in and out."""
    batch = jax.eval_shape(lambda key: task.sample(key, BATCH_SIZE, max_steps=ROWS), KEY)
    shapes = supervision.logit_shapes(batch)
    logits = {name: jax.ShapeDtypeStruct(shape, np.float32) for name, shape in shapes.items()}
    predictions = jax.eval_shape(supervision.predictions, batch, logits)

    def features(batch):
        row = jax.tree.map(lambda x: x[0], batch.features.hints)
        return supervision.features(batch), supervision.features(batch, (*row, *batch.outputs))

    def loss(logits, batch):
        return sum(supervision.losses(batch, logits).values())

    calls = {
        "features": (features, batch),
        "losses": (jax.value_and_grad(loss), logits, batch),
        "predictions": (supervision.predictions, batch, logits),
        "is_valid": (lambda *given: cd.is_valid(task, *given), batch, predictions),
        "scores": (lambda *given: cd.Scores.of(*given, algorithm=task), batch, predictions),
        "pad": (lambda batch: cd.pad(batch, task.num_nodes + 1), batch),
    }
    if task.num_edges:
        calls |= {"to_jraph": (cd.to_jraph, batch), "to_dense": (cd.to_dense, batch)}
    for name, (function, *arguments) in calls.items():
        planned = jax.jit(function).lower(*arguments).compile().memory_analysis()
        yield (
            name,
            planned.temp_size_in_bytes,
            memory.size_of(arguments) + planned.output_size_in_bytes,
        )


@pytest.mark.slow
class PlannedMemoryTest(parameterized.TestCase):
    def check(self, task, allowance):
        over = {name: x / size for name, x, size in plans(task) if x > COPIES * size + allowance}
        self.assertEmpty(over)

    @parameterized.named_parameters((f"_{name}", name) for name in cd.algorithm_names())
    def test_dense(self, name):
        task = cd.make(name, 160, permutations=True)
        self.check(task, MATRICES * BATCH_SIZE * 4 * task.num_nodes**2)

    @parameterized.named_parameters(
        (f"_{name}", name) for name in cd.algorithm_names() if registry.lookup(name).takes_edge_list
    )
    def test_sparse(self, name):
        self.check(cd.make(name, 1600, graph="tree", sparse=True), 0)


if __name__ == "__main__":
    absltest.main()
