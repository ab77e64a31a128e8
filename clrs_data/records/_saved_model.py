"""Signatures of TensorFlow models, as `Signature`s."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from clrs_data._files import local_path
from clrs_data.records._protobuf_messages import parse_message
from clrs_data.records._stream import Filename
from clrs_data.specs import Signature, TensorInfo

if TYPE_CHECKING:
    from google.protobuf.message import Message

# By TensorFlow's DataType number. Quantized types appear as the integers that store them.
_DTYPES = {
    0: "void", 1: "float32", 2: "float64", 3: "int32", 4: "uint8", 5: "int16", 6: "int8",
    7: "object", 8: "complex64", 9: "int64", 10: "bool", 11: "int8", 12: "uint8", 13: "int32",
    14: "bfloat16", 15: "int16", 16: "uint16", 17: "uint16", 18: "complex128", 19: "float16",
    20: "void", 21: "void", 22: "uint32", 23: "uint64", 24: "float8_e5m2", 25: "float8_e4m3fn",
    26: "float8_e4m3fnuz", 27: "float8_e4m3b11fnuz", 28: "float8_e5m2fnuz", 29: "int4",
    30: "uint4", 31: "int2", 32: "uint2", 33: "float4_e2m1fn",
}  # fmt: skip
_REFERENCE_OFFSET = 100  # A variable's type is that of its value, plus this.
# Which component of a composite tensor holds its values, by the number of its class.
_VALUES_COMPONENT = {
    1: 1,  # A sparse tensor.
    2: 0,  # Indexed slices.
    3: 0,  # A ragged tensor.
}


def signature_from_proto(proto: "bytes | Message") -> Signature | TensorInfo:
    """Converts a TensorFlow `SignatureDef`, or a lone `TensorInfo`, given as a message or bytes.

    Strings have dtype `object`, and tensors with no NumPy counterpart `void`. A sparse or ragged
    tensor has the name and dtype of its values; a ragged one has unknown rank, and a sparse one its
    dense shape. A dimension of -1 becomes None, and a reference or quantized type becomes the dtype
    that stores it.
    """
    if isinstance(proto, bytes):
        name = _message_name(proto)
        data = proto
    else:
        name = type(proto).__name__
        if name not in ("SignatureDef", "TensorInfo") or not hasattr(proto, "SerializeToString"):
            raise TypeError(f"Expected a SignatureDef or TensorInfo message, or bytes; got {name}.")
        data = proto.SerializeToString()
    message = parse_message(name, data)
    if message is None:
        raise ValueError(f"These {len(data)} bytes are neither a SignatureDef nor a TensorInfo.")
    return _to_signature(message) if name == "SignatureDef" else _to_tensor_info(message)


def read_signatures(
    path: Filename, *, tags: str | Iterable[str] | None = None
) -> dict[str, Signature]:
    """A SavedModel's signatures by key, converted as by `signature_from_proto`.

    Args:
        path: The model's folder, or its `saved_model.pb`.
        tags: All the tags of the meta graph to read. By default, the only graph there is, or else
            the one tagged just "serve".
    """
    file = local_path(path)
    if file.is_dir():
        file /= "saved_model.pb"
    model = parse_message("SavedModel", file.read_bytes())
    if model is None or not model.meta_graphs:
        raise ValueError(f"{file} is damaged, or is not a SavedModel in binary form.")
    available = [sorted(set(graph.meta_info.tags)) for graph in model.meta_graphs]
    if tags is None:
        tags = available[0] if len(available) == 1 else "serve"
    wanted = [tags] if isinstance(tags, str) else sorted(set(tags))
    if wanted not in available:
        raise ValueError(f"{file} has no graph tagged {wanted}. Pass tags=, one of {available}.")
    graph = model.meta_graphs[available.index(wanted)]
    entries = sorted(graph.signatures, key=lambda entry: entry.key)
    return {entry.key: _to_signature(entry.value) for entry in entries}


def _message_name(data: bytes) -> str:
    """Whether bytes, which do not name their type, hold a "TensorInfo" or a "SignatureDef".

    No SignatureDef has a field that parses as a tensor's dtype or its composite.
    """
    tensor = parse_message("TensorInfo", data)
    if tensor is not None and (tensor.dtype or tensor.HasField("composite")):
        return "TensorInfo"
    return "TensorInfo" if parse_message("SignatureDef", data) is None else "SignatureDef"


def _to_signature(message: Any) -> Signature:
    inputs = {entry.key: _to_tensor_info(entry.value) for entry in message.inputs}
    outputs = {entry.key: _to_tensor_info(entry.value) for entry in message.outputs}
    return Signature(
        dict(sorted(inputs.items())), dict(sorted(outputs.items())), message.method_name
    )


def _to_tensor_info(message: Any) -> TensorInfo:
    if message.HasField("composite"):
        components = message.composite.components
        index = _VALUES_COMPONENT.get(message.composite.type_spec.spec_class)
        if index is None or index >= len(components):
            return TensorInfo("", "void", None)
        values = components[index]
        return TensorInfo(values.name, _dtype_name(values.dtype, values.name), None)
    name = message.name or message.coo_sparse.values_name
    dtype = _dtype_name(message.dtype, message.name)
    if message.shape.unknown_rank:
        return TensorInfo(name, dtype, None)
    shape = [None if dim.size < 0 else dim.size for dim in message.shape.dims]
    return TensorInfo(name, dtype, shape)


def _dtype_name(number: int, tensor_name: str) -> str:
    """NumPy's name for TensorFlow's DataType of this number."""
    value_type = number - _REFERENCE_OFFSET if number > _REFERENCE_OFFSET else number
    if value_type not in _DTYPES:
        raise ValueError(f"Tensor {tensor_name!r} has the unknown TensorFlow dtype {number}.")
    return _DTYPES[value_type]
