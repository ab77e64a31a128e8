"""Where a split's files are, and the JSON that describes them. None of it is trusted."""

import contextlib
import dataclasses
import hashlib
import json
import math
import os
import pathlib
import re
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from clrs_data._batches import Flat, is_hint
from clrs_data._files import local_path, output_file
from clrs_data._loading import Split
from clrs_data._storage._splits import checked_name
from clrs_data.records import FRAMING_BYTES
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import algorithm_of
from clrs_data.specs import CLRS30, Location, Spec, Stage, Type

DATASET, VERSION = "clrs_dataset", "1.0.0"  # dm-clrs opens no others.
FORMAT_VERSION = 2  # It adds a spec. A folder that needs none is written as version 1.

INFO_FILE, _FEATURES_FILE, _SETTINGS_FILE = "dataset_info.json", "features.json", "clrs_data.json"
_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_FEATURE_CLASSES = "tensorflow_datasets.core.features"
_LARGEST_JSON = 2**22
_HIGHEST_RANK = 8
_TAIL_BYTES = 64
_LONGEST_LABEL = 200


class Shard(NamedTuple):
    path: pathlib.Path
    length: int


@dataclasses.dataclass(frozen=True)
class Stored:
    """A split on disk, whose files are large enough for what its metadata claims."""

    folder: pathlib.Path
    shapes: dict[str, tuple[int, ...]]  # Of one sample, sorted by key.
    shards: tuple[Shard, ...]
    interleaved: bool
    settings: dict[str, Any] | None  # None if another program built it.
    spec: Spec | None  # None if the probes are the algorithm's own.
    fingerprints: dict[pathlib.Path, bytes | None]  # Of each shard, when the split was opened.

    @property
    def num_samples(self) -> int:
        return sum(shard.length for shard in self.shards)

    @property
    def values_per_sample(self) -> int:
        return sum(map(math.prod, self.shapes.values()))


def split_folder(root: str | os.PathLike[str], algorithm: str, split: str) -> pathlib.Path:
    """Any label stays one folder's name, since it is quoted as in a URL."""
    if not isinstance(split, str) or not 0 < len(quoted := quote(split, "=,")) <= _LONGEST_LABEL:
        raise ValueError(
            f"A split's label must be text of 1 to {_LONGEST_LABEL} letters, got "
            f"{reprlib.repr(split)}. Give it a short one."
        )
    config = f"{registry.lookup(algorithm).name}_{quoted}"
    return (local_path(root) / DATASET / config / VERSION).expanduser().absolute()


def known_folder(root: str | os.PathLike[str], algorithm: str, split: str) -> pathlib.Path:
    """Of one of the benchmark's splits, or of one that is stored."""
    folder = split_folder(root, algorithm, split)
    if split not in CLRS30 and not is_built(folder):
        stored = filter(is_built, folder.parents[1].glob(f"{algorithm}_*/{VERSION}"))
        labels = {unquote(each.parent.name.removeprefix(f"{algorithm}_")) for each in stored}
        raise ValueError(checks.unknown("split", split, {*CLRS30, *labels}))
    return folder


def tfds_split(label: str) -> str:
    """What the files inside a folder call it. TFDS allows few characters there."""
    return label if label in CLRS30 else "test"


def is_built(folder: pathlib.Path) -> bool:
    return folder.exists() and any(folder.iterdir())


def shard_name(split: str, number: int, count: int) -> str:
    return f"{DATASET}-{tfds_split(split)}.tfrecord-{number:05}-of-{count:05}"


def read(folder: pathlib.Path) -> Stored:
    before = _identity(folder)
    stored = _read(folder)
    if _identity(folder) != before:  # It could be one split's metadata and another's shards.
        raise _replaced(folder)
    return stored


@contextlib.contextmanager
def unchanged(stored: Stored, shard: Shard) -> Iterator[None]:
    """Raises at the end of the block, in place of any other error, if the shard was replaced."""
    try:
        yield
    finally:
        if _fingerprint(shard.path) != stored.fingerprints[shard.path]:
            raise _replaced(stored.folder)


def _identity(folder: pathlib.Path) -> int | None:
    return folder.stat().st_ino if folder.exists() else None


def _fingerprint(shard: pathlib.Path) -> bytes | None:
    """Of the settings, the size and the last record's checksum. None if the shard is gone.

    It goes by content, so that a copy on another machine or an identical rebuild still counts.
    """
    settings = shard.with_name(_SETTINGS_FILE)
    try:
        with shard.open("rb", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _TAIL_BYTES, 0))
            sha = hashlib.sha256(b"%d %b" % (size, file.read(_TAIL_BYTES)))
        sha.update(settings.read_bytes() if settings.exists() else b"")
    except FileNotFoundError:
        return None
    return sha.digest()


def _replaced(folder: pathlib.Path) -> ValueError:
    return ValueError(
        f"{folder} was replaced, changed or removed after it was opened. Open it again."
    )


def _read(folder: pathlib.Path) -> Stored:
    settings, spec = _read_settings(folder) if (folder / _SETTINGS_FILE).exists() else (None, None)
    with _json(folder / _FEATURES_FILE) as document:
        features = document["featuresDict"]["features"]
        shapes = {key: _shape(key, features[key]["tensor"]) for key in sorted(features)}
    with _json(folder / INFO_FILE) as info:
        _require("the number of splits", len(info["splits"]), 1)
        (split,) = info["splits"]
        # File names are made from constants, so that nothing here can point out of the folder.
        _require("name", info["name"], DATASET)
        _require("fileFormat", info.get("fileFormat", "tfrecord"), "tfrecord")
        _require("filepathTemplate", split.get("filepathTemplate", _TEMPLATE), _TEMPLATE)
        name = checked_name(split["name"])
        lengths = _counts("shardLengths", split["shardLengths"], least=0)
        checks.integer("the number of samples", sum(lengths), 1)
        # Only our own count of the bytes is known to be exact. TFDS never checks it.
        num_bytes = None if settings is None else int(split["numBytes"])
    shards = tuple(
        Shard(_own_file(folder / shard_name(name, number, len(lengths))), length)
        for number, length in enumerate(lengths)
        if length
    )
    fingerprints = {shard.path: _fingerprint(shard.path) for shard in shards}
    interleaved = not info.get("disableShuffling")
    stored = Stored(folder, shapes, shards, interleaved, settings, spec, fingerprints)
    _check_sizes(stored, num_bytes)
    return stored


def write(folder: pathlib.Path, sample: Flat, shards: Sequence[Shard], split: Split) -> None:
    """Writes the JSON files for the shards in `folder`, whose records are shaped like `sample`."""
    documents = {
        INFO_FILE: _info_document(split, shards),
        _FEATURES_FILE: _features_document(sample),
        # A file of its own, since TFDS refuses unknown keys in the others.
        _SETTINGS_FILE: _settings_document(split),
    }
    for name, document in documents.items():
        with output_file(folder / name) as file:
            file.write(f"{json.dumps(document, indent=2, sort_keys=True)}\n".encode())


def _info_document(split: Split, shards: Sequence[Shard]) -> dict[str, object]:
    name = tfds_split(split.label)
    split_info = {
        "name": name,
        "filepathTemplate": _TEMPLATE,
        "numBytes": str(_record_bytes(shards)),
        "shardLengths": [str(shard.length) for shard in shards],
    }
    document: dict[str, object] = {
        "name": DATASET,
        "version": VERSION,
        "configName": f"{split.task.name}_{name}",
        "fileFormat": "tfrecord",
        "splits": [split_info],
    }
    if split.in_order:
        document["disableShuffling"] = True
    return document


def _features_document(sample: Flat) -> dict[str, object]:
    return {
        "pythonClassName": f"{_FEATURE_CLASSES}.features_dict.FeaturesDict",
        "featuresDict": {"features": {key: _feature(data) for key, data in sample.items()}},
    }


def _settings_document(split: Split) -> dict[str, object]:
    spec = split.task.spec
    if spec == algorithm_of(split.task).spec:
        return {"format_version": 1, "settings": split.settings}
    probes = [[name, *kind] for name, kind in spec.items()]
    return {"format_version": FORMAT_VERSION, "settings": split.settings, "spec": probes}


def _feature(data: Any) -> dict[str, Any]:
    return {
        "pythonClassName": f"{_FEATURE_CLASSES}.tensor_feature.Tensor",
        "tensor": {
            "dtype": "float64" if data.dtype.kind == "f" else "int64",
            "encoding": "none",
            "shape": {"dimensions": list(map(str, data.shape))} if data.shape else {},
        },
    }


def _read_settings(folder: pathlib.Path) -> tuple[dict[str, Any], Spec | None]:
    with _json(folder / _SETTINGS_FILE) as document:
        version = checks.integer("format_version", document["format_version"], 1)
        if version == 1:
            return dict(document["settings"]), None
        if version == FORMAT_VERSION:
            spec: Spec = {
                str(name): (Stage(stage), Location(location), Type(type_))
                for name, stage, location, type_ in document["spec"]
            }
            return dict(document["settings"]), spec
    raise ValueError(
        f"{folder} has format version {version}, and this clrs-data reads up to version "
        f"{FORMAT_VERSION}. Upgrade clrs-data."
    )


def _shape(key: str, tensor: dict[str, Any]) -> tuple[int, ...]:
    _require(f"the encoding of {key!r}", tensor.get("encoding", "none"), "none")
    if not re.fullmatch(r"(float|u?int)\d+|bool", tensor["dtype"]):
        raise ValueError(f"{key!r} holds {reprlib.repr(tensor['dtype'])}, not numbers")
    shape = _counts(f"the shape of {key!r}", tensor["shape"].get("dimensions", []), least=1)
    checks.integer(f"the rank of {key!r}", len(shape), int(is_hint(key)), _HIGHEST_RANK)
    return shape


def _counts(what: str, values: Any, least: int) -> tuple[int, ...]:
    """Protobuf's JSON writes a 64-bit integer as a string, and accepts a number too."""
    _require(f"the type of {what}", type(values).__name__, "list")
    numbers = (int(value) if isinstance(value, str) else value for value in values)
    return tuple(checks.integer(what, number, least, 2**63) for number in numbers)


def _require(what: str, value: Any, expected: Any) -> None:
    if value != expected:
        raise ValueError(f"{what} is {reprlib.repr(value)}, not {expected!r}")


def _check_sizes(stored: Stored, num_bytes: int | None) -> None:
    for path, length in stored.shards:
        # A value takes a byte at the least.
        if length * (FRAMING_BYTES + stored.values_per_sample) > path.stat().st_size:
            raise damaged(
                path, f"it is too small for {length} samples of {stored.values_per_sample} values"
            )
    if num_bytes not in (None, found := _record_bytes(stored.shards)):
        raise damaged(stored.folder, f"its records take {found} bytes, not {num_bytes}")


def _record_bytes(shards: Sequence[Shard]) -> int:
    return sum(path.stat().st_size - length * FRAMING_BYTES for path, length in shards)


@contextlib.contextmanager
def _json(path: pathlib.Path) -> Iterator[Any]:
    """A file's document. Whatever goes wrong in taking it apart is reported as damage."""
    if _own_file(path).stat().st_size > _LARGEST_JSON:
        raise damaged(path, f"it is larger than {_LARGEST_JSON >> 20} MiB")
    try:
        yield json.loads(path.read_bytes())
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from None
    except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise damaged(path, str(error).rstrip(".")) from None


def _own_file(path: pathlib.Path) -> pathlib.Path:
    if not path.is_file():
        raise damaged(path, "there is no such file")
    if path.resolve().parent != path.parent.resolve():
        raise damaged(path, "it is a link that leads out of its folder")
    return path


def damaged(path: pathlib.Path, problem: str) -> ValueError:
    return ValueError(
        f"Cannot read {path}: {problem}. Copy the split again, or rebuild it with overwrite."
    )
