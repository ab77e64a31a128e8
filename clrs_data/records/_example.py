"""`tf.train.Example` records to and from NumPy arrays."""

import functools
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

import jax.numpy as jnp
import numpy as np

from clrs_data._loading import as_column
from clrs_data.records._protobuf_messages import new_message, parse_message
from clrs_data.records._tfrecord import MAX_RECORD_BYTES

_Pieces: TypeAlias = list[bytes | memoryview]
"""An encoded message in parts. They are joined once, at the end, so that arrays are copied once."""

# The numbers of the fields that are written, as TensorFlow's example.proto has them.
_EXAMPLE_FEATURES = 1
_FEATURES_ENTRY = 1
_ENTRY_KEY = 1
_ENTRY_VALUE = 2
_BYTES_LIST = 1
_FLOAT_LIST = 2
_INT64_LIST = 3
_LIST_VALUE = 1

_WIRE_FLOAT = np.dtype("<f4")
_ONE_BYTE_LIMIT = 128  # Integers from 0 up to here are their own varint. Most pointers are.
_SHORT_LIST = 32  # Up to this length, converting value by value is the quicker way.


class _ValueList(Protocol):
    """A `BytesList`, `FloatList` or `Int64List` message."""

    value: Sequence[bytes | float | int]

    def SerializeToString(self) -> bytes: ...


def parse_example(record: bytes) -> dict[str, np.ndarray]:
    """The features of a serialized `tf.train.Example`, sorted by key.

    Each is a flat array `[count]` of float32, int64, or `bytes` objects: shapes are not stored.
    A feature that has no kind counts as missing, as in TensorFlow. A `SequenceExample` that has
    feature lists is a ValueError, where TensorFlow drops the lists. A list that is stored as two
    packed runs is joined, where TensorFlow keeps the first.
    """
    if not isinstance(record, bytes | bytearray | memoryview):
        raise TypeError(
            f"Expected one record's bytes, got {type(record).__name__}. Parse before batching."
        )
    example = parse_message("Example", bytes(record))
    if example is None:
        raise ValueError(f"This record of {len(record)} bytes is not a tf.train.Example.")
    if example.sequences:
        _refuse_feature_lists(b"".join(example.sequences))
    example.DiscardUnknownFields()
    features = {entry.key: entry.value for entry in example.features.entries}
    arrays = {}
    for key in sorted(features):
        kind = features[key].WhichOneof("kind")
        if kind is not None:
            arrays[key] = _READERS[kind](getattr(features[key], kind))
    return arrays


def serialize_example(features: Mapping[str, object]) -> bytes:
    """A serialized `tf.train.Example`: the inverse of `parse_example`.

    Each value, of any shape, is flattened in C order. Floats are rounded to float32, integers and
    booleans are stored as int64, and `str` as UTF-8. A value beyond the stored type's range is an
    error. Equal features give equal bytes.
    """
    entries: _Pieces = []
    for key in sorted(features):
        kind, values = _encode_feature(as_column(features[key]).reshape(-1), key)
        entries.append(_entry_prefix(key, kind, sum(map(len, values))))
        entries += values
    return b"".join(_field(_EXAMPLE_FEATURES, entries))


def _refuse_feature_lists(field: bytes) -> None:
    lists = parse_message("FeatureLists", field)
    if lists is not None and lists.entries:
        raise ValueError(
            "This record is a tf.train.SequenceExample, whose feature lists "
            f"{sorted(entry.key for entry in lists.entries)} would be lost. Parse it with "
            "tf.train.SequenceExample, or store each list as a flat feature of an Example."
        )


def _read_strings(message: _ValueList) -> np.ndarray:
    return np.array(message.value[:], object)


def _read_floats(message: _ValueList) -> np.ndarray:
    count = len(message.value)
    if count <= _SHORT_LIST:
        return np.array(message.value[:], np.float32)
    # However the list arrived, it is written back as one run that ends with the raw floats.
    packed = message.SerializeToString()
    start = len(packed) - count * _WIRE_FLOAT.itemsize
    return np.frombuffer(packed, _WIRE_FLOAT, offset=start).astype(np.float32)


def _read_integers(message: _ValueList) -> np.ndarray:
    count = len(message.value)
    if count > _SHORT_LIST:
        packed = np.frombuffer(message.SerializeToString(), np.uint8)
        takes_one_byte_each = len(packed) == len(_field_prefix(_LIST_VALUE, count)) + count
        if takes_one_byte_each:
            return packed[-count:].astype(np.int64)
    return np.array(message.value[:], np.int64)


_READERS = {"bytes_list": _read_strings, "float_list": _read_floats, "int64_list": _read_integers}


def _encode_feature(column: np.ndarray, key: str) -> tuple[int, _Pieces]:
    """The number of the field that holds a list of this dtype, and the encoded list."""
    if column.dtype == _WIRE_FLOAT:
        return _FLOAT_LIST, _packed_run(column, _WIRE_FLOAT)
    if column.dtype.kind == "O":
        return _BYTES_LIST, _encode_strings(column, key)
    if column.dtype.kind in "biu":
        return _INT64_LIST, _encode_integers(column, key)
    if jnp.issubdtype(column.dtype, jnp.floating):
        return _FLOAT_LIST, _encode_floats(column, key)
    raise _unstorable_error(key, f"dtype {column.dtype}")


@functools.lru_cache(maxsize=1024)  # The records of a file mostly have the same keys and sizes.
def _entry_prefix(key: str, kind: int, size: int) -> bytes:
    """All of a feature's entry that comes before its encoded list of `size` bytes."""
    prefix = _field_prefix(kind, size)
    prefix = _field_prefix(_ENTRY_VALUE, len(prefix) + size) + prefix
    prefix = b"".join(_field(_ENTRY_KEY, [key.encode()])) + prefix
    return _field_prefix(_FEATURES_ENTRY, len(prefix) + size) + prefix


def _encode_strings(column: np.ndarray, key: str) -> _Pieces:
    pieces = []
    for value in column:
        if not isinstance(value, bytes | str):
            raise _unstorable_error(key, f"this {type(value).__name__}")
        pieces += _field(_LIST_VALUE, [value.encode() if isinstance(value, str) else value])
    return pieces


def _encode_floats(column: np.ndarray, key: str) -> _Pieces:
    try:
        with np.errstate(over="raise"):
            return _packed_run(column, _WIRE_FLOAT)
    except FloatingPointError:
        raise _unstorable_error(key, "a float this large") from None


def _encode_integers(column: np.ndarray, key: str) -> _Pieces:
    lowest = int(column.min(initial=0))
    highest = int(column.max(initial=0))
    if highest > np.iinfo(np.int64).max:
        raise _unstorable_error(key, str(highest))
    if lowest >= 0 and highest < _ONE_BYTE_LIMIT:
        return _packed_run(column, np.dtype(np.uint8))
    message = new_message("Int64List")
    message.value.extend(column.tolist())
    return [message.SerializeToString()]


def _packed_run(column: np.ndarray, dtype: np.dtype) -> _Pieces:
    """A list whose encoded values are just the bytes of the column in this dtype."""
    raw = np.ascontiguousarray(column, dtype).view(np.uint8).data
    return [_field_prefix(_LIST_VALUE, len(raw)), raw] if raw else []


def _field(number: int, pieces: _Pieces) -> _Pieces:
    """A length-delimited field. Protobuf's own encoder is several times slower on large arrays."""
    return [_field_prefix(number, sum(map(len, pieces))), *pieces]


@functools.lru_cache(maxsize=1024)
def _field_prefix(number: int, size: int) -> bytes:
    """The tag of a length-delimited field, then its size, seven bits to a byte."""
    if size > MAX_RECORD_BYTES:
        raise ValueError(f"An Example must be under 2 GiB, got {size} bytes or more. Split it.")
    prefix = [number << 3 | 2]
    while size >= _ONE_BYTE_LIMIT:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*prefix, size])


def _unstorable_error(key: str, what: str) -> ValueError:
    return ValueError(
        f"Feature {key!r}: an Example cannot hold {what}. Use float32, int64 or bytes."
    )
