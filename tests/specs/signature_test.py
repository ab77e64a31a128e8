import dataclasses
import pickle

import jax
import numpy as np
from absl.testing import parameterized

from clrs_data.specs import DataPoint, Features, FeaturesChunked, Feedback
from clrs_data.specs._signature import Signature, TensorInfo, signature_of


def whole(batch_size=2):
    def probe(name, *time):
        return DataPoint(name, "node", "scalar", np.ones((*time, batch_size, 4), np.float32))

    lengths = np.ones(batch_size, np.int32)
    return Feedback(Features((probe("pos"), probe("A")), (probe("d", 3),), lengths), (probe("pi"),))


def chunked():
    (inputs, hints, _), outputs = whole()
    markers = np.ones((3, 2), np.int32)
    return Feedback(FeaturesChunked(inputs, hints, markers, markers), outputs)


def single(name="t", dtype="float32", shape=(2, 3), method_name="m"):
    return Signature({"x": TensorInfo(name, dtype, shape)}, {}, method_name)


class SignatureTest(parameterized.TestCase):
    @parameterized.parameters(
        ({}, []),
        ({"name": "u"}, ["inputs['x']: name 't' != 'u'"]),
        ({"dtype": int}, ["inputs['x']: dtype float32 != int64"]),
        ({"shape": ()}, ["inputs['x']: rank 2 != 0"]),
        ({"shape": None}, ["inputs['x']: rank 2 != unknown"]),
        (
            {"shape": [None, 4]},
            ["inputs['x']: dimension 0: 2 != unknown", "inputs['x']: dimension 1: 3 != 4"],
        ),
        ({"method_name": "n"}, ["method_name: 'm' != 'n'"]),
    )
    def test_diff(self, change, lines):
        self.assertEqual(single().diff(single(**change)), lines)
        self.assertLen(single(**change).diff(single()), len(lines))
        self.assertEqual(single() == single(**change), not lines)

    def test_diff_of_keys(self):
        moved = Signature({}, single().inputs, "m")
        self.assertEqual(single().diff(moved), ["inputs['x']: missing", "outputs['x']: added"])

    def test_keys(self):
        probes = ["input_pos", "input_A", "hint_d"]
        self.assertEqual(list(signature_of(whole(), "m").inputs), [*probes, "lengths"])
        signature = signature_of(chunked(), "m")
        self.assertEqual(list(signature.inputs), [*probes, "is_first", "is_last"])
        self.assertEqual(signature.outputs, {"output_pi": TensorInfo("pi", "float32", (2, 4))})

    @parameterized.parameters(whole, chunked)
    def test_compiles_ahead_of_time_after_pickling(self, make):
        def step(feedback):
            return feedback.features.hints[0].data.sum() + feedback.outputs[0].data.sum()

        original = signature_of(jax.eval_shape(make), "m")
        signature = pickle.loads(pickle.dumps(original))
        self.assertLen({signature, original}, 1)
        compiled = jax.jit(step).lower(signature.shape_dtype_structs()).compile()
        self.assertEqual(compiled(make()), 32)

    def test_check(self):
        signature = signature_of(whole(), "m")
        jax.jit(signature.check)(whole())
        with self.assertRaisesRegex(ValueError, r"(?s)hint_d'\]: dimension 1: 2 != 5.*output_pi"):
            signature.check(whole(5))
        with self.assertRaisesRegex(ValueError, r"(?s)'lengths'\]: missing.*'is_last'\]: added"):
            signature.check(chunked())

    def test_check_ignores_names_and_unknowns(self):
        inputs = signature_of(whole(), "m").inputs
        unranked = {key: TensorInfo("", tensor.dtype, None) for key, tensor in inputs.items()}
        signature = Signature(unranked, {"output_pi": TensorInfo("", "float32", (None, 4))})
        signature.check(whole(7))
        with self.assertRaisesRegex(ValueError, "dtype float32 != float64"):
            signature.check(jax.tree.map(np.float64, whole()))

    def test_structs_as_dicts(self):
        structs = single(shape=(None, 3)).shape_dtype_structs(unknown_size=8)
        self.assertEqual(structs, ({"x": jax.ShapeDtypeStruct((8, 3), np.float32)}, {}))

    @parameterized.parameters(
        ({"shape": (None,)}, "unknown_size"),
        ({"shape": None}, "unknown rank"),
        ({"dtype": object}, "JAX lacks"),
        ({"shape": (-1,)}, "use None"),
    )
    def test_refusals(self, change, message):
        with self.assertRaisesRegex(ValueError, message):
            single(**change).shape_dtype_structs()

    def test_is_frozen(self):
        with self.assertRaises(dataclasses.FrozenInstanceError):
            single().method_name = "n"
        with self.assertRaises(TypeError):
            single().inputs["y"] = None
