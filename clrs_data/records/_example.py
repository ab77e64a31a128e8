"""`tf.train.Example` records to and from NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np

from clrs_data._columns import as_column
from clrs_data.records._messages import new_message, parse_message

_WIRE_FLOAT = np.dtype("<f4")
_ONE_BYTE_LIMIT = 128  # Integers from 0 up to here are their own varint. Most pointers are.
_SHORT_LIST = 32  # Up to this length, converting value by value is the quicker way.


def parse_example(record: bytes) -> dict[str, np.ndarray]:
    """The features of a serialized `tf.train.Example`, sorted by key.

    Each is a flat array `[count]` of float32, int64, or `bytes` objects: shapes are not stored.
    A feature that has no kind counts as missing, as in TensorFlow.
    """
    if not isinstance(record, bytes | bytearray | memoryview):
        raise TypeError(
            f"Expected one record's bytes, got {type(record).__name__}. Parse before batching."
        )
    example = parse_message("Example", bytes(record))
    if example is None:
        raise ValueError(f"This record of {len(record)} bytes is not a tf.train.Example.")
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
    example = new_message("PackedExample")
    for key in sorted(features):
        feature = example.features.entries.add(key=key).value
        column = as_column(features[key]).reshape(-1)
        if column.dtype.kind == "O":
            _write_strings(feature.bytes_list, column, key)
        elif column.dtype.kind in "biu":
            _write_integers(feature.int64_list, column, key)
        elif jnp.issubdtype(column.dtype, jnp.floating):
            _write_floats(feature.float_list, column, key)
        else:
            raise _unstorable(key, f"dtype {column.dtype}")
    return example.SerializeToString()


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
        if len(packed) == count + _run_prefix_bytes(count):  # Every value took one byte.
            return packed[-count:].astype(np.int64)
    return np.array(message.value[:], np.int64)


def _run_prefix_bytes(size: int) -> int:
    """What precedes a packed run of `size` bytes: a one-byte tag, then `size` as a varint."""
    return 1 + -(-size.bit_length() // 7)


_READERS = {"bytes_list": _read_strings, "float_list": _read_floats, "int64_list": _read_integers}


def _write_strings(message: Any, column: np.ndarray, key: str) -> None:
    message.SetInParent()
    for value in column:
        if not isinstance(value, bytes | str):
            raise _unstorable(key, f"this {type(value).__name__}")
        message.value.append(value.encode() if isinstance(value, str) else value)


def _write_floats(message: Any, column: np.ndarray, key: str) -> None:
    try:
        with np.errstate(over="raise"):
            _write_run(message, column.astype(_WIRE_FLOAT, copy=False))
    except FloatingPointError:
        raise _unstorable(key, "a float this large") from None


def _write_integers(message: Any, column: np.ndarray, key: str) -> None:
    lowest, highest = int(column.min(initial=0)), int(column.max(initial=0))
    if highest > np.iinfo(np.int64).max:
        raise _unstorable(key, str(highest))
    if lowest >= 0 and highest < _ONE_BYTE_LIMIT:
        _write_run(message, column.astype(np.uint8))
    else:
        varints = new_message("Int64List")
        varints.value.extend(column.tolist())
        message.MergeFromString(varints.SerializeToString())


def _write_run(message: Any, packed: np.ndarray) -> None:
    message.SetInParent()
    if packed.size:
        message.value.append(packed.tobytes())


def _unstorable(key: str, what: str) -> ValueError:
    return ValueError(
        f"Feature {key!r}: an Example cannot hold {what}. Use float32, int64 or bytes."
    )
