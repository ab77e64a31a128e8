"""Reads users' text, and their problems from JSON or JSON Lines."""

import collections
import gzip
import io
import json
import re
import sys
import zlib
from typing import Any

from clrs_data._files._paths import local_path
from clrs_data.samplers.runtime import memory

_SPACE = re.compile(r"\s*")
_BYTES_PER_LETTER = 64  # About what reading an edge list takes at its peak.
_PACKED = {
    "a zip file or a workbook": rb"PK\x03\x04",
    "a tar archive": rb".{257}ustar[\0 ]",
    "packed by bzip2, xz or zstd": rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
}


def read_text(file: str) -> str:
    """A file's text, or standard input's for `-`. Either may be gzipped."""
    data = sys.stdin.buffer.read() if file == "-" else local_path(file).read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _unzipped(file, data)
    for kind, start in _PACKED.items():
        if re.match(start, data, re.DOTALL):
            raise ValueError(f"{file} is {kind}. Give the text that it holds, plain or in gzip.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise ValueError(f"{file} is not text in UTF-8: {error}. Save it as that.") from None
    if not text.strip():
        raise ValueError(f"{file} is empty: expected an object of arguments in JSON, or a graph.")
    return text


def _unzipped(file: str, data: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while stream.read(2**20):  # Measured first, so that nothing is held if it is refused.
                request = f"Reading {file}, which unpacks to {stream.tell():,} bytes or more,"
                memory.require(_BYTES_PER_LETTER * stream.tell(), request, "Give a smaller file")
            stream.seek(0)
            return stream.read()
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"{file} is a damaged gzip file: {error}. Fetch it again.") from None


def read_problems(file: str, text: str) -> list[tuple[str, dict[str, Any]]]:
    """Each object in the file, or in a list at its top level, with where it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=distinct_keys)
    problems = []
    try:
        start, end, line = 0, 0, 1
        while (next_start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            start, line = next_start, line + text.count("\n", start, next_start)
            value, end = decoder.raw_decode(text, start)
            where = f"{file}, line {line}"
            if isinstance(value, list):
                problems += [(f"{where}, item {i}", item) for i, item in enumerate(value)]
            else:
                problems.append((where, value))
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{file} is not valid JSON or JSON Lines: {error}.") from None
    for where, problem in problems or [(file, None)]:
        if not isinstance(problem, dict):
            raise ValueError(
                f'{where}: expected an object of arguments, such as {{"key": [2, 1]}}.'
            )
    return problems


def distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in collections.Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {name!r} is given {count} times")
    return dict(pairs)
