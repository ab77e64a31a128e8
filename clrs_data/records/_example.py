"""`tf.train.Example` records to and from NumPy arrays."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import jax.numpy as jnp
import numpy as np

from clrs_data._loading import as_column
from clrs_data.records._messages import new_message, parse_message
from clrs_data.records._tfrecord import MAX_RECORD_BYTES

_Pieces: TypeAlias = list[bytes | memoryview]  # Joined once, at the end.

_WIRE_FLOAT = np.dtype("<f4")
_ONE_BYTE_LIMIT = 128  # Integers from 0 up to here are their own varint. Most pointers are.
_SHORT_LIST = 32  # Up to this length, converting value by value is the quicker way.


def parse_example(record: bytes) -> dict[str, np.ndarray]:
    """The features of a serialized `tf.train.Example`, sorted by key.

    Each is a flat array `[count]` of float32, int64, or `bytes` objects: shapes are not stored.
    A feature that has no kind counts as missing, as in TensorFlow. A `SequenceExample` that has
    feature lists is a ValueError.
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
    return {
        key: _READERS[kind](getattr(features[key], kind))
        for key in sorted(features)
        if (kind := features[key].WhichOneof("kind"))
    }


def serialize_example(features: Mapping[str, Any]) -> bytes:
    """A serialized `tf.train.Example`: the inverse of `parse_example`.

    Each value, of any shape, is flattened in C order. Floats are rounded to float32, integers and
    booleans are stored as int64, and `str` as UTF-8. Equal features give equal bytes.
    """
    entries: _Pieces = []
    for key in sorted(features):
        feature = _feature(as_column(features[key]).reshape(-1), key)
        entries += _field(1, _field(1, [key.encode()]) + _field(2, feature))
    return b"".join(_field(1, entries))


def _refuse_feature_lists(field: bytes) -> None:
    lists = parse_message("FeatureLists", field)
    if lists is not None and lists.entries:
        raise ValueError(
            "This record is a tf.train.SequenceExample, whose feature lists "
            f"{sorted(entry.key for entry in lists.entries)} would be lost. Parse it with "
            "tf.train.SequenceExample, or store each list as a flat feature of an Example."
        )


def _read_strings(message: Any) -> np.ndarray:
    return np.array(message.value[:], object)


def _read_floats(message: Any) -> np.ndarray:
    count = len(message.value)
    if count <= _SHORT_LIST:
        return np.array(message.value[:], np.float32)
    # However the list arrived, it is written back as one run that ends with the raw floats.
    packed = message.SerializeToString()
    start = len(packed) - count * _WIRE_FLOAT.itemsize
    return np.frombuffer(packed, _WIRE_FLOAT, offset=start).astype(np.float32)


def _read_integers(message: Any) -> np.ndarray:
    count = len(message.value)
    if count > _SHORT_LIST:
        packed = np.frombuffer(message.SerializeToString(), np.uint8)
        if len(packed) == len(_prefix(1, count)) + count:  # Every value took one byte.
            return packed[-count:].astype(np.int64)
    return np.array(message.value[:], np.int64)


_READERS = {"bytes_list": _read_strings, "float_list": _read_floats, "int64_list": _read_integers}


def _feature(column: np.ndarray, key: str) -> _Pieces:
    if column.dtype.kind == "O":
        return _field(1, _bytes_list(column, key))
    if column.dtype.kind in "biu":
        return _field(3, _int64_list(column, key))
    if jnp.issubdtype(column.dtype, jnp.floating):
        return _field(2, _float_list(column, key))
    raise _unstorable(key, f"dtype {column.dtype}")


def _bytes_list(column: np.ndarray, key: str) -> _Pieces:
    pieces = []
    for value in column:
        if not isinstance(value, bytes | str):
            raise _unstorable(key, f"this {type(value).__name__}")
        pieces += _field(1, [value.encode() if isinstance(value, str) else value])
    return pieces


def _float_list(column: np.ndarray, key: str) -> _Pieces:
    try:
        with np.errstate(over="raise"):
            return _packed_run(column, _WIRE_FLOAT)
    except FloatingPointError:
        raise _unstorable(key, "a float this large") from None


def _int64_list(column: np.ndarray, key: str) -> _Pieces:
    lowest, highest = int(column.min(initial=0)), int(column.max(initial=0))
    if highest > np.iinfo(np.int64).max:
        raise _unstorable(key, str(highest))
    if lowest >= 0 and highest < _ONE_BYTE_LIMIT:
        return _packed_run(column, np.dtype(np.uint8))
    message = new_message("Int64List")
    message.value.extend(column.tolist())
    return [message.SerializeToString()]


def _packed_run(column: np.ndarray, dtype: np.dtype) -> _Pieces:
    raw = np.ascontiguousarray(column, dtype).view(np.uint8).data
    return _field(1, [raw]) if raw else []


def _field(number: int, pieces: _Pieces) -> _Pieces:
    """Frames a field with no copy. Protobuf's encoder is several times slower on large arrays."""
    return [_prefix(number, sum(map(len, pieces))), *pieces]


def _prefix(number: int, size: int) -> bytes:
    """The tag of a length-delimited field, then its size, seven bits to a byte."""
    if size > MAX_RECORD_BYTES:
        raise ValueError(f"An Example must be under 2 GiB, got {size} bytes or more. Split it.")
    prefix = [number << 3 | 2]
    while size >= _ONE_BYTE_LIMIT:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*prefix, size])


def _unstorable(key: str, what: str) -> ValueError:
    return ValueError(
        f"Feature {key!r}: an Example cannot hold {what}. Use float32, int64 or bytes."
    )
