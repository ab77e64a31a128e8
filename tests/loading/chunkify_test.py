import itertools
import tracemalloc

import hypothesis
import jax
import numpy as np
from absl.testing import absltest, parameterized
from hypothesis import strategies

import clrs_data as cd
from tests import compilations, probes


def batch(number, lengths, padding=0, nodes=2):
    """Float64 NumPy data, as dm-clrs gives, whose values say where they come from."""
    lengths = np.array(lengths, float)
    sample = np.repeat(100.0 * (number + 1) + np.arange(len(lengths))[:, None], nodes, axis=1)
    step = np.arange(lengths.max() + padding)[:, None]
    hint = np.where(step < lengths, step + 1, 0)
    inputs = [cd.DataPoint("sample", "node", "scalar", sample)]
    hints = [cd.DataPoint("step", "graph", "scalar", hint)]
    return cd.Feedback(
        cd.Features(inputs, hints, lengths), [cd.DataPoint("minus", "node", "pointer", -sample)]
    )


def joined(chunks):
    whole = jax.tree.map(lambda *leaves: np.concatenate(leaves), *chunks)
    return probes.arrays(whole) | {
        "is_first": whole.features.is_first,
        "is_last": whole.features.is_last,
    }


class ChunkifyTest(parameterized.TestCase):
    @hypothesis.given(
        lengths=strategies.lists(
            strategies.tuples(*[strategies.integers(1, 12)] * 3), min_size=1, max_size=12
        ),
        last_lanes=strategies.integers(1, 3),
        chunk_length=strategies.sampled_from([1, 4, 30]),
    )
    def test_a_finite_stream_is_delivered_whole(self, lengths, last_lanes, chunk_length):
        lengths = [*lengths, lengths[0][:last_lanes]]
        got = joined(
            cd.chunkify([batch(k, each, k % 3) for k, each in enumerate(lengths)], chunk_length)
        )
        totals = []
        for lane in range(3):
            own = np.array([each[lane] for each in lengths if lane < len(each)])
            ends, tail = np.cumsum(own), (0, len(got["step"]) - own.sum())
            totals.append(ends[-1])
            np.testing.assert_array_equal(np.flatnonzero(got["is_last"][:, lane]), ends - 1)
            np.testing.assert_array_equal(np.flatnonzero(got["is_first"][:, lane]), ends - own)
            steps = np.concatenate([np.arange(1, length + 1) for length in own])
            np.testing.assert_array_equal(got["step"][:, lane], np.pad(steps, tail))
            samples = np.pad(np.repeat(100 * np.arange(1, len(own) + 1) + lane, own), tail)
            np.testing.assert_array_equal(got["sample"][:, lane, 0], samples)
            np.testing.assert_array_equal(got["minus"][:, lane, 1], -samples)
        self.assertLess(len(got["step"]) - max(totals), chunk_length)

    def test_dtypes(self):
        (chunk,) = cd.chunkify([batch(0, [2, 3])], 4)
        self.assertIsInstance(chunk.features, cd.FeaturesChunked)
        leaves = jax.tree.leaves(chunk)
        self.assertTrue(all(isinstance(leaf, jax.Array) for leaf in leaves))
        self.assertEqual([leaf.dtype.name for leaf in leaves], ["float32"] * 2 + ["int32"] * 3)

    def test_an_empty_stream_has_no_chunks(self):
        self.assertEmpty(list(cd.chunkify([], 4)))

    def test_batches_without_hints_give_markers(self):
        whole = batch(0, [2, 3])
        (chunk,) = cd.chunkify([whole._replace(features=whole.features._replace(hints=()))], 3)
        np.testing.assert_array_equal(chunk.features.is_last, [[0, 0], [1, 0], [0, 1]])

    def test_batches_are_read_only_when_a_lane_runs_short(self):
        numbers = itertools.count()
        chunks = cd.chunkify((batch(k, [3, 9]) for k in numbers), 4)
        next(chunks), next(chunks)
        self.assertEqual(next(numbers), 3)

    def test_an_endless_stream_neither_compiles_nor_hoards(self):
        rng = np.random.default_rng(0)
        stream = (
            batch(k, rng.integers(1, 40, 8), padding=500, nodes=64) for k in itertools.count()
        )
        chunks = cd.chunkify(stream, 32)
        next(chunks)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        with compilations.counted() as compiled:
            for _ in range(1000):
                next(chunks)
        self.assertEmpty(compiled)
        self.assertLess(tracemalloc.get_traced_memory()[0], 2_000_000)  # 60 MB went through.

    @parameterized.parameters("numpy", "same", "fresh")
    def test_a_repeated_batch_is_stored_once(self, kind):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(100_000))
        one = batch(0, [1, 3], nodes=256)  # Its 200 copies would hold 800 kB.
        stream = [jax.device_put(one) if kind == "same" else one] * 200
        got = joined(cd.chunkify(map(jax.device_put, stream) if kind == "fresh" else stream, 4))
        np.testing.assert_array_equal(got["step"].T, [[1] * 200 + [0] * 400, [1, 2, 3] * 200])
        np.testing.assert_array_equal(got["sample"][:, 1], 101)

    def test_repeats_among_other_batches(self):
        batches = [jax.device_put(batch(k, [1, 2])) for k in range(3)]
        order = np.random.default_rng(0).integers(3, size=100)
        got = joined(cd.chunkify([batches[k] for k in order], 4))
        np.testing.assert_array_equal(got["sample"][:, 1, 0], np.repeat(100 * order + 101, 2))

    @parameterized.parameters("sample", "step")
    def test_a_numpy_array_may_be_refilled_by_its_owner(self, name):
        whole = batch(0, [1, 1])
        (probe,) = whole.features.inputs if name == "sample" else whole.features.hints

        def stream():
            for value in range(4):
                probe.data[:] = value
                yield whole

        got = joined(cd.chunkify(stream(), 4))[name]
        np.testing.assert_array_equal(got.reshape(4, -1)[:, 0], range(4))

    def test_a_deep_lane_does_not_cost_the_others_its_rows(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(600_000))
        stream = (batch(k, [2] + [1] * 15, nodes=256) for k in range(100))
        self.assertLen(list(cd.chunkify(stream, 4)), 50)  # 16 lanes that deep would hold 1.6 MB.

    @parameterized.parameters(1, 1000)
    def test_lanes_that_keep_drifting_apart_meet_the_memory_limit(self, distinct):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(100_000))
        with self.assertRaisesRegex(ValueError, "drifted apart"):
            for _ in cd.chunkify((batch(k % distinct, [1, 50]) for k in range(1000)), 4):
                pass

    @parameterized.named_parameters(
        ("nodes", lambda: batch(1, [2, 2], nodes=3), r"\('sample', \(3,\)\)"),
        ("lanes", lambda: batch(1, [2, 2, 2]), "Keep the batch size"),
        ("cut", lambda: batch(1, [2, 5], padding=-1), "Raise max_steps"),
        ("chunk", lambda: next(cd.chunkify([batch(1, [2, 2])], 4)), "this is a chunk"),
    )
    def test_a_batch_that_does_not_fit(self, second, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            list(cd.chunkify([batch(0, [2, 2]), second()], 4))


if __name__ == "__main__":
    absltest.main()
