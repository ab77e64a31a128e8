import collections
import itertools
import re

import hypothesis
import jax
import jax.numpy as jnp
import numpy as np
from absl.testing import parameterized
from hypothesis import strategies as st

from clrs_data._checking._compare import compare, compare_trees
from clrs_data.specs import DataPoint, Features, FeaturesChunked, Feedback

Pair = collections.namedtuple("Pair", ["left", "right"])


def probe(data, name="x", location="node", type_="scalar"):
    return DataPoint(name, location, type_, np.asarray(data))


def feedback(hint):
    return Feedback(Features((probe([0.5]),), (probe(hint, "d"),), np.array([2])), ())


class CompareTreesTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("list_and_tuple", [1, (2.0, "a")], (1, [2.0, "a"])),
        ("key_order", {"a": None, "b": b"x"}, {"b": b"x", "a": None}),
        ("float32_rounding", 0.1, float(np.float32(0.1))),
        ("nan_and_infinity", np.array([np.nan, np.inf, 1]), np.array([np.nan, np.inf, 1 + 1e-9])),
        ("empty", np.zeros((0, 3)), np.zeros((0, 3))),
        ("bytes_arrays", np.array([b"a"], object), np.array([b"a"], object)),
        ("feedback", feedback([[1.0]]), feedback([[1.0]])),
    )
    def test_agreement(self, a, b):
        self.assertIsNone(compare_trees(a, b))

    @parameterized.parameters(
        ([1], {0: 1}, "the root: type sequence != dict"),
        ([[1, 2]], [[1]], "[0]: length 2 != 1"),
        ({"a": 1, "b": 1}, {"a": 1, "c": 1}, "keys ['b'] only in the first, ['c'] only in the"),
        ({"a": [1, 2]}, {"a": [1, 3]}, "['a'][1]: 2 != 3"),
        (1, 1.0, "dtype int64 != float64"),
        (10**9, 10**9 + 1, "1000000000 != 1000000001"),
        (10**30, 10**30 + 1, "!="),
        (1.0, 1.00001, "1.0 != 1.00001"),
        (np.inf, -np.inf, "inf != -inf"),
        (np.nan, 0.0, "nan != 0.0"),
        ("a", b"a", "type str != bytes"),
        (b"a\0", b"a", r"b'a\x00' != b'a'"),
        (None, 0, "type NoneType != array"),
        (np.zeros((2, 1)), np.zeros(2), "shape (2, 1) != (2,)"),
        (Pair(1, 2), (1, 2), "type record(left, right) != sequence"),
        (Pair(1, 2), Pair(1, 3), "at right: 2 != 3"),
        (Features((), (), 0), FeaturesChunked((), (), 0, 0), "is_first"),
        (probe(0), probe(0, name="y"), "name x != y"),
        (probe(0), probe(0, location="edge"), "location node != edge"),
        (probe(0), probe(0, type_="mask"), "type_ scalar != mask"),
        (probe(1.0, type_="mask"), probe(1 + 1e-9, type_="mask"), "1.0 != 1.000000001"),
        (feedback([[1, 2]]), feedback([[1, 3]]), "features.hints[0](d): index [0, 1]: 2 != 3"),
    )
    def test_difference(self, a, b, message):
        with self.assertRaisesRegex(ValueError, re.escape(message)):
            compare_trees(a, b)

    def test_jax_arrays(self):
        compare_trees(jnp.arange(3), np.arange(3, dtype=np.int32))
        compare_trees(jnp.bfloat16(1), jnp.bfloat16(1.01), rtol=0.02)
        compare_trees(jax.random.key(0), jax.random.key(0))
        with self.assertRaisesRegex(ValueError, "0 != 1"):
            compare_trees(jax.random.key(0), jax.random.key(1))

    def test_tolerances(self):
        compare_trees(100.0, 101.0, rtol=0.01, atol=0)
        compare_trees(0.0, 0.5, rtol=0, atol=0.5)
        with self.assertRaisesRegex(ValueError, "100 != 101"):
            compare_trees(100, 101, rtol=1, atol=5)
        with self.assertRaisesRegex(ValueError, "at least 0"):
            compare_trees(0, 0, rtol=-1)

    @parameterized.parameters((3, 3 + 1e-9), (2**53 + 1, 2.0**53), (0, np.nan))
    def test_an_integer_on_either_side_is_exact(self, integer, near):
        compare_trees(np.int32(3), 3.0, check_dtypes=False)
        for a, b in ((integer, near), (near, integer)):
            with self.assertRaisesRegex(ValueError, "!="):
                compare_trees(a, b, check_dtypes=False)

    @hypothesis.given(st.lists(st.integers(0, 119_999), min_size=1, max_size=3))
    def test_the_first_changed_element_is_reported(self, changed):
        a = np.zeros((400, 300), np.float32).T
        b = a.copy()
        b.flat[changed] = 1
        index = list(divmod(min(changed), 400))
        with self.assertRaisesRegex(ValueError, re.escape(f"index {index}: 0.0 != 1.0")):
            compare_trees(a, b)


class CompareStreamsTest(parameterized.TestCase):
    def test_is_lazy_and_yields_the_items(self):
        items = compare(itertools.count(), itertools.count())
        self.assertEqual(list(itertools.islice(items, 3)), [0, 1, 2])

    def test_names_the_item(self):
        items = compare([[0], [1]], [[0], [2]])
        self.assertEqual(next(items), [0])
        with self.assertRaisesRegex(ValueError, re.escape("item[1][0]: 1 != 2")):
            next(items)

    @parameterized.parameters((2, 3, "first"), (3, 2, "second"))
    def test_one_ends_first(self, size_a, size_b, short):
        with self.assertRaisesRegex(ValueError, f"{short} stream ends after 2 items"):
            list(compare(iter(range(size_a)), range(size_b)))

    def test_known_sizes_fail_at_once(self):
        with self.assertRaisesRegex(ValueError, "2 != 3 items"):
            compare(range(2), range(3))

    def test_options_are_passed_on(self):
        self.assertEqual(list(compare([np.float32(1)], [1.5], atol=1, check_dtypes=False)), [1])
