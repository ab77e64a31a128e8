"""TensorFlow's file formats, read and written without TensorFlow."""

from clrs_data.records._example import parse_example, serialize_example
from clrs_data.records._fixed_length import FixedLengthRecordDataset
from clrs_data.records._saved_model import read_signatures, signature_from_proto
from clrs_data.records._text_lines import TextLineDataset
from clrs_data.records._tfrecord import (
    FRAMING_BYTES as FRAMING_BYTES,
    TFRecordDataset,
    TFRecordWriter,
    read_record_at as read_record_at,
    record_offsets as record_offsets,
)

__all__ = [
    "FixedLengthRecordDataset",
    "TFRecordDataset",
    "TFRecordWriter",
    "TextLineDataset",
    "parse_example",
    "read_signatures",
    "serialize_example",
    "signature_from_proto",
]
