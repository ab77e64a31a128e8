import json
import shutil

from absl.testing import parameterized

from clrs_data.records import read_signatures, signature_from_proto
from clrs_data.specs._signature import Signature, TensorInfo
from tests import shared_data, temporary

DTYPES = {
    "DT_BFLOAT16": "bfloat16",
    "DT_FLOAT": "float32",
    "DT_FLOAT_REF": "float32",
    "DT_INT32": "int32",
    "DT_INT64": "int64",
    "DT_INVALID": "void",
    "DT_STRING": "object",
}
TENSOR = bytes.fromhex("0a0674656e736f7210061a0c120208011202080212020803")


def expected_tensor(info):
    if info["encoding"] == "composite_tensor":
        values = info["components"][0]
        return TensorInfo(values["name"], DTYPES[values["dtype"]], None)
    name = info["name"] or info["coo_sparse"]["values_tensor_name"]
    shape = info["shape"] and [None if size == -1 else size for size in info["shape"]]
    return TensorInfo(name, DTYPES[info["dtype"]], shape)


def expected_signature(info):
    inputs, outputs = (
        {key: expected_tensor(tensor) for key, tensor in info[side].items()}
        for side in ("inputs", "outputs")
    )
    return Signature(inputs, outputs, info["method_name"])


class SavedModelTest(parameterized.TestCase):
    @parameterized.parameters(
        "records/counter",
        "records/half_plus_two_cpu",
        "records/half_plus_two_tf2_cpu",
        "records/matrix_half_plus_two",
        "made_by_tf/encodings_v1",
        "made_by_tf/encodings_v2",
    )
    def test_real_model(self, name):
        path = shared_data.path(f"{name}.saved_model.pb")
        graphs = json.loads(path.with_suffix(".pb.expected.json").read_text())["meta_graphs"]
        for graph in graphs:
            expected = {key: expected_signature(s) for key, s in graph["signatures"].items()}
            self.assertEqual(read_signatures(path, tags=graph["tags"]), expected)
        self.assertEqual(read_signatures(path), read_signatures(path, tags="serve"))

    def test_folder_and_refusals(self):
        folder = temporary.folder(self)
        file = folder / "saved_model.pb"
        shutil.copyfile(shared_data.path("made_by_tf/encodings_v1.saved_model.pb"), file)
        self.assertEqual(list(read_signatures(folder)), ["sig"])
        with self.assertRaisesRegex(ValueError, r"one of \[\['serve'\], \['gpu', 'serve'\]\]"):
            read_signatures(folder, tags="train")
        for damaged in (file.read_bytes()[:1000], b""):
            file.write_bytes(damaged)
            with self.assertRaisesRegex(ValueError, "saved_model.pb is damaged"):
                read_signatures(folder)


class FromProtoTest(parameterized.TestCase):
    @parameterized.parameters(
        (TENSOR.hex(), TensorInfo("tensor", "int8", (1, 2, 3))),
        ("1001", TensorInfo("", "float32", ())),
        ("1065 1a02 1200", TensorInfo("", "float32", (0,))),
        ("1003 1a0d 120b08ffffffffffffffffff01", TensorInfo("", "int32", (None,))),
        ("0a044e6f4f70 1a021801", TensorInfo("NoOp", "void", None)),
        ("2a00", TensorInfo("", "void", None)),
    )
    def test_lone_tensor(self, encoded, expected):
        self.assertEqual(signature_from_proto(bytes.fromhex(encoded)), expected)

    def test_signature(self):
        entry = b"\x1d\x0a\x01x\x12\x18" + TENSOR
        tensors = {"x": TensorInfo("tensor", "int8", (1, 2, 3))}
        encoded = b"\x0a" + entry + b"\x12" + entry + b"\x1a\x06method"
        self.assertEqual(signature_from_proto(encoded), Signature(tensors, tensors, "method"))

    def test_refusals(self):
        with self.assertRaisesRegex(ValueError, "neither"):
            signature_from_proto(TENSOR[:-1])
        with self.assertRaisesRegex(ValueError, "unknown TensorFlow dtype 99"):
            signature_from_proto(b"\x10\x63")
        with self.assertRaisesRegex(TypeError, "got str"):
            signature_from_proto("saved_model.pb")
