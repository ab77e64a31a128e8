import hypothesis
import jax.numpy as jnp
import numpy as np
from absl.testing import parameterized
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from clrs_data._checking._compare import compare_trees
from clrs_data.records import parse_example, serialize_example

sizes = st.sampled_from([0, 1, 32, 33, 127, 128, 16383, 16384])
columns = st.one_of(
    hnp.arrays(np.float32, sizes),
    hnp.arrays(np.int64, sizes),
    hnp.arrays(np.int64, sizes, elements=st.integers(0, 128)),
    st.lists(st.binary()).map(lambda values: np.array(values, object)),
)


def field(number, payload):
    size = len(payload)
    length = [size] if size < 128 else [size % 128 + 128, size // 128]
    return bytes([number << 3 | 2, *length]) + payload


def example(feature):
    return field(1, field(1, field(1, b"x") + field(2, feature)))


def floats(*values):
    return np.array(values, "<f4").tobytes()


class ExampleTest(parameterized.TestCase):
    @parameterized.parameters(
        ([1, -1], "0a160a140a0178120f1a0d0a0b01ffffffffffffffffff01"),
        ([1.5], "0a0f0a0d0a0178120812060a040000c03f"),
        ([b"a", b""], "0a0e0a0c0a017812070a050a01610a00"),
    )
    def test_known_bytes(self, values, encoded):
        self.assertEqual(serialize_example({"x": values}).hex(), encoded)
        self.assertEqual(parse_example(bytes.fromhex(encoded))["x"].tolist(), values)

    @hypothesis.given(st.dictionaries(st.text(), columns, max_size=3))
    def test_round_trip(self, features):
        record = serialize_example(features)
        parsed = parse_example(record)
        compare_trees(parsed, features, rtol=0, atol=0)
        self.assertTrue(all(column.flags.writeable for column in parsed.values()))
        self.assertEqual(serialize_example(dict(reversed(features.items()))), record)

    def test_conversions(self):
        features = {
            "matrix": np.arange(4).reshape(2, 2).T,
            "flag": True,
            "double": 0.1,
            "half": jnp.ones(1, jnp.bfloat16),
            "text": "é",
            "zeros": [b"a\0", b"\0"],
        }
        expected = {
            "matrix": np.array([0, 2, 1, 3]),
            "flag": np.array([1]),
            "double": np.float32([0.1]),
            "half": np.float32([1]),
            "text": np.array(["é".encode()], object),
            "zeros": np.array([b"a\0", b"\0"], object),
        }
        compare_trees(parse_example(serialize_example(features)), expected, rtol=0, atol=0)

    @parameterized.named_parameters(
        ("unpacked_floats", example(field(2, (b"\x0d" + floats(2)) * 40)), [2] * 40),
        ("unpacked_integers", example(field(3, b"\x08\x07" * 40)), [7] * 40),
        (
            "packed_then_not",
            example(field(2, field(1, floats(*range(40))) + b"\x0d" + floats(40))),
            list(range(41)),
        ),
        ("two_runs", example(field(3, field(1, b"\x01") + field(1, b"\x02"))), [1, 2]),
        ("unknown_in_list", example(field(2, field(1, floats(1) * 40) + b"\x10\x01")), [1] * 40),
        ("unknown_on_top", example(field(3, b"\x08\x01")) + field(9, b"?"), [1]),
        ("no_feature_lists", example(field(3, b"\x08\x01")) + field(2, b""), [1]),
        ("other_second_field", example(field(3, b"\x08\x01")) + field(2, b"?"), [1]),
        ("last_key_wins", example(field(3, b"\x08\x01")) + example(field(3, b"\x08\x02")), [2]),
        ("value_first", field(1, field(1, field(2, field(3, b"\x08\x01")) + field(1, b"x"))), [1]),
    )
    def test_other_encodings(self, record, values):
        self.assertEqual(parse_example(record)["x"].tolist(), values)

    @parameterized.parameters((b"",), (example(b""),))
    def test_nothing_and_no_kind(self, record):
        self.assertEqual(parse_example(record), {})

    @parameterized.parameters(1e300, 2**63, 2**70, 1j, None, ([b"a", 1],))
    def test_unstorable(self, value):
        with self.assertRaisesRegex(ValueError, "Feature 'x'.*cannot hold"):
            serialize_example({"x": value})

    @parameterized.parameters((b"",), (serialize_example({"id": 1}),))
    def test_a_sequence_example_is_refused(self, context):
        steps = field(1, field(3, b"\x08\x01")) * 2
        lists = field(2, field(1, field(1, b"tokens") + field(2, steps)))
        with self.assertRaisesRegex(ValueError, r"SequenceExample.*\['tokens'\] would be lost"):
            parse_example(context + lists)

    def test_not_an_example(self):
        with self.assertRaisesRegex(ValueError, "not a tf.train.Example"):
            parse_example(serialize_example({"x": 1})[:-1])
        with self.assertRaisesRegex(TypeError, "before batching"):
            parse_example(np.array([b""], object))
