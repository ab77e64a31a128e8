"""`first_mistake` finds the first row that `Scores` does not count as perfect."""

import functools

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.supervision import first_mistake
from tests import own_algorithms

KEY = np.array([0, 1], np.uint32)


@functools.cache
def paths():
    """Runs of 4, 3 and 1 rows on a path of four nodes, padded to five."""
    A = np.eye(4, k=1) + np.eye(4, k=-1)
    return jax.device_get(cd.pad(cd.trace("bellman_ford", A=[A, A, 0 * A], s=[0, 1, 0]), 5))


def copied(batch):
    return {hint.name: np.array(hint) for hint in batch.features.hints}


def cut(batch, rows):
    hints = jax.tree.map(lambda x: x[:rows], batch.features.hints)
    return batch._replace(features=batch.features._replace(hints=hints))


class FirstMistakeTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("a pointer", "pi_h", np.s_[2:, 0, 1], 3, [2, 3, 1]),
        ("a mask of one half", "msk", np.s_[1, :, 0], 0.5, [1, 1, 1]),
        ("a mask that rounds right", "msk", np.s_[1, :, 0], 0.6, [4, 3, 1]),
        ("NaN", "msk", np.s_[1, 0, 3], np.nan, [1, 3, 1]),
        ("a scalar", "d", np.s_[3, 0, 3], 3.001, [3, 3, 1]),
        ("a scalar within rounding", "d", np.s_[3, 0, 3], 3.00001, [4, 3, 1]),
        ("the given row", "d", np.s_[0], np.nan, [4, 3, 1]),
        ("dead rows", "d", np.s_[3, 1:], np.nan, [4, 3, 1]),
        ("the padding", "d", np.s_[..., 4], np.nan, [4, 3, 1]),
    )
    def test_one_change(self, name, where, value, expected):
        predictions = copied(paths())
        predictions[name][where] = value
        self.assertEqual(first_mistake(paths(), predictions).tolist(), expected)

    def test_hints_that_are_left_out_and_outputs_are_not_judged(self):
        predictions = {"d": copied(paths())["d"] + 0.25, "pi": np.full((3, 5), -1)}
        self.assertEqual(first_mistake(paths(), predictions).tolist(), [1, 1, 1])
        self.assertEqual(first_mistake(paths(), predictions, atol=0.25).tolist(), [4, 3, 1])

    def test_a_cut_trajectory_does_not_reach_its_length(self):
        batch = cut(paths(), 3)
        self.assertEqual(jax.jit(first_mistake)(batch, copied(batch)).tolist(), [3, 3, 1])

    def test_refusals(self):
        batch = paths()
        for predictions, message in (
            ({"pi": batch.probe("pi")}, "No hint is predicted"),
            ({"pi_hh": batch.probe("pi_h")}, "Did you mean 'pi_h'"),
            ({"pi_h": np.zeros((4, 3, 5, 5))}, "If it is logits"),
            ({"d": np.zeros((3, 3, 5))}, "must have"),
        ):
            self.assertRaisesRegex(ValueError, message, first_mistake, batch, predictions)
        bare = batch._replace(features=batch.features._replace(hints=()))
        self.assertRaisesRegex(ValueError, "no hints", first_mistake, bare, copied(batch))
        chunk = next(cd.chunkify([batch], 2))
        self.assertRaisesRegex(TypeError, "whole", first_mistake, chunk, copied(chunk))

    @parameterized.parameters(
        ("lcs_length", {}),  # Its classes are masked outside the table.
        ("dfs", {"sparse": True}),
        ("floyd_warshall", {}),
        ("countdown", {"permutations": True, "high": 0.5}),
    )
    @pytest.mark.slow
    def test_it_agrees_with_scores(self, name, options):
        own_algorithms.register(self)
        task = cd.make(name, (4, 5), **options)
        batch = jax.device_get(task.sample(KEY, 24))
        rng = np.random.default_rng(0)
        predictions = copied(batch)
        for values in predictions.values():
            values[rng.random(values.shape) < 30 / len(predictions) / values.size] = 2
        found = first_mistake(batch, predictions)
        lengths = batch.features.lengths
        self.assertBetween(np.mean(found < lengths), 0.05, 0.95)

        outputs = {probe.name: probe for probe in batch.outputs}
        perfect = {hint.name: float(hint.type_ != cd.Type.SCALAR) for hint in batch.features.hints}

        def is_perfect_before(ends):
            features = batch.features._replace(lengths=np.asarray(ends, np.int32))
            result = cd.Scores.of(batch._replace(features=features), predictions | outputs).result()
            return all(result[name] == perfect[name] for name in perfect.keys() & result)

        self.assertTrue(is_perfect_before(found))
        for lane in np.flatnonzero(found < lengths):
            self.assertFalse(is_perfect_before(found + (np.arange(24) == lane)))

    @pytest.mark.slow
    def test_a_sharded_batch(self):
        sharding = jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))
        batch = cd.make("bfs", 4).sample(KEY, 8, sharding=sharding)
        found = first_mistake(batch, {hint.name: hint for hint in batch.features.hints})
        np.testing.assert_array_equal(found, batch.features.lengths)
        self.assertEqual(found.addressable_shards[0].data.shape, (2,))


if __name__ == "__main__":
    absltest.main()
