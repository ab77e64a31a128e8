"""Padding, joining and reading batches, on made-up data."""

import pickle

import hypothesis
import jax
import numpy as np
from absl.testing import absltest, parameterized
from hypothesis import strategies as st

import clrs_data as cd
from tests.child import ROOT

shapes = st.lists(st.tuples(st.integers(1, 5), st.integers(1, 4)), min_size=1, max_size=4)


def sample(n, steps, seed=0):
    """A batch of one with each location, and with classes and soft pointers."""
    rng = np.random.default_rng([n, steps, seed])

    def probe(name, location, type_, values):
        dtype = np.int32 if type_ == "pointer" else np.float32
        return cd.DataPoint(name, location, type_, np.asarray(values, dtype))

    inputs = (
        probe("A", "edge", "scalar", rng.integers(2, size=(1, n, n))),
        probe("t", "graph", "scalar", [n]),
    )
    hints = (
        probe("color", "node", "categorical", np.eye(3)[rng.integers(3, size=(steps, 1, n))]),
        probe("u", "node", "mask_one", np.eye(n)[rng.integers(n, size=(steps, 1))]),
    )
    outputs = (
        probe("pi", "node", "pointer", rng.integers(n, size=(1, n))),
        probe("cut", "node", "mask", rng.integers(2, size=(1, n))),
        probe("D", "edge", "scalar", rng.uniform(size=(1, n, n))),
        probe("best", "node", "mask_one", np.eye(n)[rng.integers(n, size=1)]),
        probe("pred", "node", "permutation_pointer", np.eye(n)[rng.permutation(n)][None]),
        probe("pred_mask", "node", "mask_one", np.eye(n)[:1]),
    )
    return cd.Feedback(cd.Features(inputs, hints, np.int32([steps])), outputs)


def padded(samples, n=5):
    return cd.concatenate(cd.pad(each, n) for each in samples)


class PaddingTest(parameterized.TestCase):
    @hypothesis.given(shapes)
    def test_unpad_undoes_pad_and_concatenate(self, shapes):
        samples = [sample(*each) for each in shapes]
        batch = padded(samples)
        cd.compare_trees([cd.unpad(batch, index) for index in range(len(samples))], samples)
        self.assertEqual(np.sum(batch.probe("color").data), sum(n * steps for n, steps in shapes))
        np.testing.assert_array_equal(
            np.sum(batch.features.live_rows, axis=0), [s for _, s in shapes]
        )

    def test_datasets_and_chunks_take_padded_samples(self):
        samples = [sample(2, 3), sample(4, 1), sample(3, 2), sample(1, 2)]
        batches = cd.Dataset(samples).map(lambda each: cd.pad(each, 5)).batch(2)
        cd.compare_trees(list(batches), [padded(samples[:2]), padded(samples[2:])])
        (chunk,) = batches.chunkify(5)
        self.assertEqual(
            np.sum(chunk.probe("node_mask").data, axis=-1)[:, 0].tolist(), [2, 2, 2, 3, 3]
        )
        cd.compare_trees(cd.pad(chunk, 7), next(cd.chunkify([cd.pad(b, 7) for b in batches], 5)))

    def test_under_jit(self):
        samples = [sample(2, 3), sample(4, 1)]
        cd.compare_trees(jax.jit(padded)(samples), padded(samples))

    @parameterized.parameters(
        (lambda: cd.pad(sample(3, 1), 2), "batch of 3 nodes, must be at least 3"),
        (lambda: cd.pad(sample(3, 1), 10**6), "memory limit"),
        (lambda: cd.pad([sample(3, 1)], 4), "Expected a Feedback"),
        (lambda: cd.unpad(sample(3, 1), 1), "index must be between 0 and 0"),
        (lambda: cd.concatenate([sample(2, 1), sample(3, 1)]), r"one shape with pad\(\)"),
        (lambda: cd.concatenate([]), "nothing to join"),
        (lambda: cd.concatenate(sample(2, 1)), "in a list"),
        (lambda: cd.concatenate(cd.chunkify([sample(2, 1)], 2)), "concatenate takes whole"),
        (lambda: sample(2, 1).probe("Pi"), "no probe 'Pi'.*pi, cut"),
    )
    def test_refusals(self, job, message):
        with self.assertRaisesRegex((KeyError, TypeError, ValueError), message):
            job()

    def test_a_cut_trajectory_does_not_get_zeros_for_its_missing_rows(self):
        short = sample(2, 1)
        short = short._replace(features=short.features._replace(lengths=np.int32([3])))
        with self.assertRaisesRegex(ValueError, "3 steps has only 1 rows"):
            cd.concatenate([short, sample(2, 4)])

    def test_an_endless_dataset_meets_the_memory_limit(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(10**5))
        with self.assertRaisesRegex(ValueError, "memory limit"):
            cd.concatenate(cd.Dataset([sample(5, 4)]).repeat())

    @hypothesis.given(st.integers(1, 9).flatmap(lambda n: st.permutations(range(n))))
    def test_pointers_give_their_order(self, order):
        pointers = np.zeros(9, np.int32)
        pointers[order] = [order[0], *order[:-1]]
        found = cd.pointers_to_order(pointers, np.arange(9) < len(order))
        self.assertEqual(found.tolist(), [*order, *range(len(order), 9)])

    def test_a_sorts_output_gives_its_order_under_jit(self):
        pred = cd.trace("insertion_sort", key=[[3, 1, 2], [1, 3, 2]]).probe("pred")
        self.assertEqual(jax.jit(cd.pointers_to_order)(pred).tolist(), [[1, 2, 0], [0, 2, 1]])

    def test_a_released_pickle_loads(self):
        # Our own file, which the release wrote.
        batch, chunk = pickle.loads((ROOT / "tests/stored/feedback_v1.pickle").read_bytes())
        cd.compare_trees(batch, cd.trace("insertion_sort", key=[3, 1, 2]))
        cd.compare_trees(chunk, next(cd.chunkify([batch], 4)))


class PaddedScoresTest(parameterized.TestCase):
    @hypothesis.given(st.integers(1, 4), st.integers(0, 99))
    def test_scores_ignore_what_is_predicted_on_the_padding(self, n, seed):
        truth, guess = (
            cd.concatenate([sample(n, 3, seed + k + j) for j in range(3)]) for k in (0, 1)
        )
        batch, wide = cd.pad(truth, 5), cd.pad(guess, 5)
        real = cd.pad(jax.tree.map(np.ones_like, guess), 5)
        noisy = jax.tree.map(lambda x, known: np.where(known, x, 9), wide, real)

        def outputs(feedback):
            return {probe.name: probe.data for probe in feedback.outputs}

        def steps(feedback):
            return [
                {p.name: np.asarray(p.data)[t] for p in feedback.features.hints} for t in (1, 2)
            ]

        expected = cd.evaluate(truth.outputs, {probe.name: probe for probe in guess.outputs})
        mask = batch.probe("node_mask")
        cd.compare_trees(cd.evaluate(batch, outputs(noisy)), expected)
        cd.compare_trees(cd.evaluate(batch.outputs, outputs(noisy), node_mask=mask.data), expected)
        cd.compare_trees(
            cd.evaluate_hints(*batch.features[1:], steps(noisy), node_mask=mask),
            cd.evaluate_hints(*truth.features[1:], steps(guess)),
        )

    @hypothesis.given(shapes)
    def test_an_edge_list_has_no_padding(self, shapes):
        samples = [sample(n, 2) for n, _ in shapes]
        samples = [each._replace(outputs=each.outputs[:3]) for each in samples]
        edges = cd.to_edge_list(padded(samples))
        self.assertEqual(np.bincount(edges.node_graph).tolist(), [n for n, _ in shapes])
        np.testing.assert_array_equal(edges.node_graph[edges.outputs["pi"]], edges.node_graph)
        graphs = [cd.to_edge_list(each).pyg_graphs(np.asarray)[0] for each in samples]
        if all((np.asarray(each.probe("A").data) == 0).any() for each in samples):
            cd.compare_trees(edges.pyg_graphs(np.asarray), graphs)


if __name__ == "__main__":
    absltest.main()
