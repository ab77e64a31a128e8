"""Signatures of TensorFlow models, as `Signature`s."""

from collections.abc import Iterable
from typing import Any

from clrs_data._files import local_path
from clrs_data.records._messages import parse_message
from clrs_data.records._stream import Filename
from clrs_data.specs import Signature, TensorInfo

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
_VALUES_COMPONENT = {1: 1, 2: 0, 3: 0}  # Of a sparse tensor, indexed slices, a ragged tensor.


def signature_from_proto(proto: Any) -> Signature | TensorInfo:
    """Converts a TensorFlow `SignatureDef`, or a lone `TensorInfo`, given as a message or bytes.

    Strings have dtype `object`, and tensors with no NumPy counterpart `void`. A sparse or ragged
    tensor has the name and dtype of its values; a ragged one has unknown rank.
    """
    if isinstance(proto, bytes):
        name, data = _message_name(proto), proto
    else:
        name = type(proto).__name__
        if name not in _CONVERTERS or not hasattr(proto, "SerializeToString"):
            raise TypeError(f"Expected a SignatureDef or TensorInfo message, or bytes; got {name}.")
        data = proto.SerializeToString()
    message = parse_message(name, data)
    if message is None:
        raise ValueError(f"These {len(data)} bytes are neither a SignatureDef nor a TensorInfo.")
    return _CONVERTERS[name](message)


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
    return _by_key(model.meta_graphs[available.index(wanted)].signatures, _signature)


def _message_name(data: bytes) -> str:
    """Bytes carry no type, but no SignatureDef has a field like a dtype or a composite."""
    tensor = parse_message("TensorInfo", data)
    is_tensor = tensor is not None and (tensor.dtype or tensor.HasField("composite"))
    is_signature = not is_tensor and parse_message("SignatureDef", data) is not None
    return "SignatureDef" if is_signature else "TensorInfo"


def _by_key(entries: Any, convert: Any) -> dict[str, Any]:
    return {entry.key: convert(entry.value) for entry in sorted(entries, key=lambda e: e.key)}


def _signature(message: Any) -> Signature:
    return Signature(
        _by_key(message.inputs, _tensor), _by_key(message.outputs, _tensor), message.method_name
    )


def _tensor(message: Any) -> TensorInfo:
    if message.HasField("composite"):
        components = dict(enumerate(message.composite.components))
        values = components.get(_VALUES_COMPONENT.get(message.composite.type_spec.spec_class, -1))
        if values is None:
            return TensorInfo("", "void", None)
        return TensorInfo(values.name, _dtype(values), None)
    shape = [None if dim.size < 0 else dim.size for dim in message.shape.dims]
    return TensorInfo(
        message.name or message.coo_sparse.values_name,
        _dtype(message),
        None if message.shape.unknown_rank else shape,
    )


def _dtype(tensor: Any) -> str:
    number = tensor.dtype - _REFERENCE_OFFSET if tensor.dtype > _REFERENCE_OFFSET else tensor.dtype
    if number not in _DTYPES:
        raise ValueError(f"Tensor {tensor.name!r} has the unknown TensorFlow dtype {tensor.dtype}.")
    return _DTYPES[number]


_CONVERTERS: dict[str, Any] = {"SignatureDef": _signature, "TensorInfo": _tensor}
