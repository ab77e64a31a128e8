"""The few protobuf messages we need, built at first use so that no generated code pins a version.

A map is declared as what it is on the wire, a repeated key and value. Fields left out are skipped.
"""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import DescriptorProto
    from google.protobuf.message import Message

# Message -> field -> (number, "[repeated | oneof] type").
_SCHEMA = {
    # A SequenceExample is an Example with a second field, which holds FeatureLists.
    "Example": {"features": (1, "Features"), "sequences": (2, "repeated bytes")},
    "FeatureLists": {"entries": (1, "repeated FeatureListEntry")},
    "FeatureListEntry": {"key": (1, "string")},
    "Features": {"entries": (1, "repeated FeatureEntry")},
    "FeatureEntry": {"key": (1, "string"), "value": (2, "Feature")},
    "Feature": {
        "bytes_list": (1, "oneof BytesList"),
        "float_list": (2, "oneof FloatList"),
        "int64_list": (3, "oneof Int64List"),
    },
    "BytesList": {"value": (1, "repeated bytes")},
    "FloatList": {"value": (1, "repeated float")},
    "Int64List": {"value": (1, "repeated int64")},
    "SavedModel": {"meta_graphs": (2, "repeated MetaGraphDef")},
    "MetaGraphDef": {"meta_info": (1, "MetaInfoDef"), "signatures": (5, "repeated SignatureEntry")},
    "MetaInfoDef": {"tags": (4, "repeated string")},
    "SignatureEntry": {"key": (1, "string"), "value": (2, "SignatureDef")},
    "SignatureDef": {
        "inputs": (1, "repeated TensorEntry"),
        "outputs": (2, "repeated TensorEntry"),
        "method_name": (3, "string"),
    },
    "TensorEntry": {"key": (1, "string"), "value": (2, "TensorInfo")},
    "TensorInfo": {
        "name": (1, "oneof string"),
        "coo_sparse": (4, "oneof CooSparse"),
        "composite": (5, "oneof CompositeTensor"),
        "dtype": (2, "int32"),
        "shape": (3, "TensorShape"),
    },
    "CooSparse": {"values_name": (1, "string")},
    "CompositeTensor": {"type_spec": (1, "TypeSpec"), "components": (2, "repeated TensorInfo")},
    "TypeSpec": {"spec_class": (1, "int32")},
    "TensorShape": {"dims": (2, "repeated Dim"), "unknown_rank": (3, "bool")},
    "Dim": {"size": (1, "int64")},
}


def new_message(name: str) -> Any:
    """An empty message of the schema."""
    return _message_classes()[name]()


def parse_message(name: str, data: bytes) -> Any:
    """The message that `data` encodes, or None if it encodes no such message."""
    from google.protobuf.message import DecodeError

    try:
        return _message_classes()[name].FromString(data)
    except DecodeError:
        return None


@functools.cache
def _message_classes() -> dict[str, type["Message"]]:
    # Imported here because it is slow, and most programs never read a record.
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="records.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        _declare_fields(file.message_type.add(name=name), fields)
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


def _declare_fields(message: "DescriptorProto", fields: dict[str, tuple[int, str]]) -> None:
    """Adds fields of the schema to a message. All that are "oneof" form the one group "kind"."""
    for name, (number, declaration) in fields.items():
        modifier, _, type_ = declaration.rpartition(" ")
        field = message.field.add(name=name, number=number)
        field.label = field.LABEL_REPEATED if modifier == "repeated" else field.LABEL_OPTIONAL
        if type_ in _SCHEMA:
            field.type = field.TYPE_MESSAGE
            field.type_name = f".{type_}"
        else:
            field.type = field.Type.Value(f"TYPE_{type_.upper()}")
        if modifier == "oneof":
            field.oneof_index = 0
    if any(field.HasField("oneof_index") for field in message.field):
        message.oneof_decl.add(name="kind")
