import collections
import itertools
import pickle

import hypothesis
import jax
import numpy as np
from absl.testing import parameterized
from hypothesis import strategies as st

from clrs_data import records
from clrs_data._checking._compare import compare_trees
from clrs_data._loading._dataset import Dataset
from clrs_data.specs import DataPoint, Features, Feedback
from tests import shared_data

Pair = collections.namedtuple("Pair", ["left", "right"])


def first_batch(elements, **options):
    return next(iter(Dataset(elements).batch(len(elements), **options)))


def sample(steps, nodes=3, name="pi"):
    pos = DataPoint("pos", "node", "scalar", np.linspace(0, 1, nodes))
    hint = DataPoint("pi_h", "node", "pointer", np.full((steps, nodes), float(steps)))
    output = DataPoint(name, "node", "pointer", np.arange(nodes))
    return Feedback(Features((pos,), (hint,), np.float64(steps)), (output,))


def twelve_rows():
    path = shared_data.path("records", "mindspore_batch_test.data")
    return records.TFRecordDataset(path).map(records.parse_example)


class DatasetTest(parameterized.TestCase):
    @hypothesis.given(
        st.integers(0, 9),
        st.lists(
            st.tuples(st.sampled_from(["take", "repeat", "batch", "drop"]), st.integers(0, 4))
        ),
    )
    def test_pipelines_match_lists(self, size, steps):
        dataset, expected = Dataset(range(size)), list(range(size))
        for step, count in steps[:4]:
            if step == "take":
                dataset, expected = dataset.take(count), expected[:count]
            elif step == "repeat":
                dataset, expected = dataset.repeat(count), expected * count
            else:
                n = count + 1
                dataset = dataset.batch(n, step == "drop").map(np.sum)
                groups = [expected[i : i + n] for i in range(0, len(expected), n)]
                expected = [sum(group) for group in groups if len(group) == n or step == "batch"]
        self.assertLen(dataset, len(expected))
        self.assertEqual(bool(dataset), bool(expected))
        self.assertEqual(list(dataset), expected)
        self.assertEqual(list(pickle.loads(pickle.dumps(dataset))), expected)

    def test_is_lazy(self):
        seen = []
        dataset = Dataset(itertools.count).map(seen.append).batch(2).take(2)
        self.assertEmpty(seen)
        self.assertLen(list(dataset), 2)
        self.assertEqual(seen, [0, 1, 2, 3])

    def test_unknown_and_endless_sizes(self):
        unknown, endless = Dataset(lambda: iter("ab")), Dataset([1]).repeat().batch(2)
        for dataset, message in ((unknown, "unknown"), (endless, "endless")):
            self.assertTrue(dataset)
            with self.assertRaisesRegex(TypeError, message):
                len(dataset)
        self.assertEqual(list(unknown), ["a", "b"])
        self.assertLen(endless.take(3), 3)

    def test_an_endless_repeat_of_nothing_ends(self):
        self.assertEqual(list(Dataset(lambda: iter(())).repeat()), [])

    def test_no_silent_end(self):
        used_up = iter([1])
        with self.assertRaisesRegex(ValueError, "start afresh"):
            list(Dataset(lambda: used_up).repeat(2))
        with self.assertRaisesRegex(RuntimeError, "StopIteration"):
            list(Dataset([1]).map(lambda _: next(used_up)))

    @parameterized.parameters(
        (lambda: Dataset(x for x in "ab"), TypeError, "only once"),
        (lambda: Dataset({"x": [1]}), TypeError, "one element"),
        (lambda: Dataset(sample(1)), TypeError, "one element"),
        (lambda: Dataset(3), TypeError, "iterable or a function"),
        (lambda: Dataset([]).map(None), TypeError, "needs a function"),
        (lambda: Dataset([]).batch(0), ValueError, "at least 1"),
        (lambda: Dataset([]).batch(2.0), TypeError, "integer"),
        (lambda: Dataset([]).chunkify(0), ValueError, "at least 1"),
        (lambda: Dataset([]).take(-1), ValueError, "at least 0"),
        (lambda: Dataset([]).repeat(-1), ValueError, "at least 0"),
        (lambda: Dataset([]).batch(1, pad={"x": (4, 0)}), ValueError, "shape, value"),
        (lambda: Dataset([]).batch(1, pad={"x": ((-2,), 0)}), ValueError, "shape, value"),
    )
    def test_refusals(self, build, error, message):
        with self.assertRaisesRegex(error, message):
            build()


class BatchTest(parameterized.TestCase):
    @parameterized.parameters(
        (lambda rows: rows.batch(12), [12]),
        (lambda rows: rows.repeat(2).batch(7, drop_remainder=True), [7, 7, 7]),
        (lambda rows: rows.repeat(2).batch(7), [7, 7, 7, 3]),
        (lambda rows: rows.batch(7).repeat(2), [7, 5, 7, 5]),
        (lambda rows: rows.batch(5, drop_remainder=True).repeat(2), [5, 5, 5, 5]),
    )
    def test_order_matters(self, pipeline, sizes):
        self.assertEqual([len(batch["col_1d"]) for batch in pipeline(twelve_rows())], sizes)

    def test_int64_extremes_survive_padding(self):
        (batch,) = twelve_rows().batch(12, pad={"col_1d": ((4,), -1.0)}).as_numpy_iterator()
        self.assertEqual(batch["col_sint64"][:, 0].tolist(), [-(2**63), *range(1, 11), 2**63 - 1])
        compare_trees(batch["col_1d"][0], np.array([-(2**63), 1, -1, -1]))
        self.assertEqual(batch["col_binary"][:2].tolist(), [[b"a"], [b"b"]])

    def test_structure_is_kept(self):
        batch = first_batch([{"a": Pair(i, (b"x\0", [i, i]))} for i in range(2)])
        texts = np.array([b"x\0"] * 2, object)
        compare_trees(batch, {"a": Pair(np.arange(2), (texts, np.array([[0, 0], [1, 1]])))})

    @parameterized.parameters(
        ([[1], [2, 3]], None, 9, [[1, 9], [2, 3]]),
        ([[], [2]], (-1,), 9, [[9], [2]]),
        ([[[1]], [[2], [3]]], (None, 2), 0, [[[1, 0], [0, 0]], [[2, 0], [3, 0]]]),
        ([[b"a"]], [2], b"\0", [[b"a", b"\0"]]),
        ([b"a", b"b"], (), b"", [b"a", b"b"]),
        ([[2**63 - 1]], (2,), 1 - 2**63, [[2**63 - 1, 1 - 2**63]]),
        ([np.float32([1])], (2,), 0.1, np.float32([[1, 0.1]]).tolist()),
        ([np.float32([1])], (2,), np.nan, [[1.0, np.nan]]),
    )
    def test_padding(self, values, shape, value, expected):
        (padded,) = first_batch([(v,) for v in values], pad={0: (shape, value)})
        compare_trees(padded.tolist(), expected, rtol=0, atol=0)

    @parameterized.parameters(
        ([[1], [1, 2]], None, r"element\['x'\]: shapes \(1,\) and \(2,\)"),
        ([1, 1.5], None, "dtypes"),
        ([{"a": 1}, {"b": 1}], None, "only some have"),
        ([1], {"y": (None, 0)}, r"Cannot pad \['y'\]"),
        ([[1, 2]], {"x": ((1,), 0)}, "smaller"),
        ([[1]], {"x": ((1, 1), 0)}, "ranks"),
        ([[1]], {"x": (None, 1.5)}, "fits int64"),
        ([[1]], {"x": (None, np.nan)}, "fits int64"),
        ([[1]], {"x": (None, b"1")}, "fits int64"),
        ([[b"a"]], {"x": (None, 0)}, "fits strings"),
        ([np.uint8([1])], {"x": (None, -1)}, "fits uint8"),
        ([np.float32([1])], {"x": (None, 2**24 + 1)}, "fits float32"),
        ([sample(1), sample(1, nodes=4)], None, "probe 'pos'"),
        ([sample(1), sample(1, name="other")], None, "different probes"),
    )
    def test_refusals(self, values, pad, message):
        with self.assertRaisesRegex(ValueError, message):
            first_batch([{"x": value} for value in values], pad=pad)

    def test_feedback(self):
        dataset = Dataset([sample(1), sample(2)]).batch(2)
        (batch,) = dataset
        hints = np.int32([[[1] * 3, [2] * 3], [[0] * 3, [2] * 3]])
        features = Features(
            (DataPoint("pos", "node", "scalar", np.float32([[0, 0.5, 1]] * 2)),),
            (DataPoint("pi_h", "node", "pointer", hints),),
            np.int32([1, 2]),
        )
        outputs = (DataPoint("pi", "node", "pointer", np.int32([[0, 1, 2]] * 2)),)
        compare_trees(batch, Feedback(features, outputs))
        for tree, leaf_type in (
            (batch, jax.Array),
            (next(dataset.as_numpy_iterator()), np.ndarray),
        ):
            for leaf in jax.tree.leaves(tree):
                self.assertIsInstance(leaf, leaf_type)
        with self.assertRaisesRegex(ValueError, "already a batch"):
            list(dataset.batch(1))

    def test_chunkify(self):
        chunks = Dataset([sample(steps) for steps in (1, 2, 3, 1)]).batch(2).chunkify(2)
        for _ in range(2):
            rows = [chunk.features.hints[0].data[..., 0].tolist() for chunk in chunks]
            self.assertEqual(rows, [[[1, 2], [3, 2]], [[3, 1], [3, 0]]])
