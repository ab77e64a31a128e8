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

import numpy as np

from clrs_data._batches import Flat, is_hint
from clrs_data._files import local_path, missing_shards, output_file
from clrs_data._loading import Split
from clrs_data._storage._splits import checked_name
from clrs_data.records import FRAMING_BYTES
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import algorithm_of
from clrs_data.specs import CLRS30, Location, Spec, Stage, Type

# dm-clrs opens no other name and no other version.
DATASET = "clrs_dataset"
VERSION = "1.0.0"
FORMAT_VERSION = 2  # Our own. Version 2 adds a spec. A folder that needs none is written as 1.

INFO_FILE = "dataset_info.json"
_FEATURES_FILE = "features.json"
_SETTINGS_FILE = "clrs_data.json"
_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_FEATURE_CLASSES = "tensorflow_datasets.core.features"
_LARGEST_JSON = 2**22
_HIGHEST_RANK = 8
_TAIL_BYTES = 64
_LONGEST_LABEL = 200


class Shard(NamedTuple):
    """One file of a split, and the number of its records."""

    path: pathlib.Path
    length: int


@dataclasses.dataclass(frozen=True)
class Stored:
    """A split on disk, whose files are large enough for what its metadata claims."""

    folder: pathlib.Path
    shapes: dict[str, tuple[int, ...]]  # Of one sample, sorted by key.
    shards: tuple[Shard, ...]
    interleaved: bool  # Whether the shards are read in turns, or one after another.
    settings: dict[str, object] | None  # None if another program built it.
    spec: Spec | None  # None if the probes are the algorithm's own.
    fingerprints: dict[pathlib.Path, bytes | None]  # Of each shard, when the split was opened.

    @property
    def num_samples(self) -> int:
        return sum(shard.length for shard in self.shards)

    @property
    def values_per_sample(self) -> int:
        return sum(map(math.prod, self.shapes.values()))


def split_folder(root: str | os.PathLike[str], algorithm: str, split: str) -> pathlib.Path:
    """A split's own folder. Its label is quoted as in a URL, so it cannot name another path."""
    quoted = quote(split, safe="=,") if isinstance(split, str) else ""
    if not 0 < len(quoted) <= _LONGEST_LABEL:
        raise ValueError(
            f"A split's label must be text of 1 to {_LONGEST_LABEL} letters, got "
            f"{reprlib.repr(split)}. Give it a short one."
        )
    config = f"{registry.lookup(algorithm).name}_{quoted}"
    return (local_path(root) / DATASET / config / VERSION).expanduser().absolute()


def known_folder(root: str | os.PathLike[str], algorithm: str, split: str) -> pathlib.Path:
    """`split_folder`, for a label that is one of the benchmark's three or that is stored."""
    folder = split_folder(root, algorithm, split)
    if split not in CLRS30 and not is_built(folder):
        stored = filter(is_built, folder.parents[1].glob(f"{algorithm}_*/{VERSION}"))
        labels = {unquote(each.parent.name.removeprefix(f"{algorithm}_")) for each in stored}
        raise ValueError(checks.unknown("split", split, {*CLRS30, *labels}))
    return folder


def tfds_split(label: str) -> str:
    """A split's name inside its files. Other labels are "test", as TFDS allows few characters."""
    return label if label in CLRS30 else "test"


def is_built(folder: pathlib.Path) -> bool:
    """Whether the folder holds anything."""
    return folder.exists() and any(folder.iterdir())


def is_finished(folder: pathlib.Path) -> bool:
    """Whether the folder has the file that a build in shards adds last, and every reader needs."""
    return (folder / INFO_FILE).exists()


def shard_prefix(split: str) -> str:
    """What the file names of a split's shards begin with."""
    return f"{DATASET}-{tfds_split(split)}.tfrecord"


def shard_name(split: str, number: int, count: int) -> str:
    """The file name of shard `number` of `count`."""
    return f"{shard_prefix(split)}-{number:05}-of-{count:05}"


def read(folder: pathlib.Path) -> Stored:
    """The checked metadata of the split in `folder`."""
    _require_finished(folder)
    before = _inode(folder)
    stored = _read(folder)
    if _inode(folder) != before:  # It could be one split's metadata and another's shards.
        raise _replaced_error(folder)
    return stored


@contextlib.contextmanager
def unchanged(stored: Stored, shard: Shard) -> Iterator[None]:
    """Raises at the end of the block, in place of any other error, if the shard was replaced."""
    try:
        yield
    finally:
        if _fingerprint(shard.path) != stored.fingerprints[shard.path]:
            raise _replaced_error(stored.folder)


def _require_finished(folder: pathlib.Path) -> None:
    """Refuses a split whose shards are still being built."""
    counts = None if is_finished(folder) else missing_shards(folder)
    if counts is not None:
        missing, count = counts
        raise ValueError(
            f"{folder} is unfinished: {missing} of its {count} shards are missing. Wait for its "
            f"build, or run that again with the same arguments and {count} shards."
        )


def _inode(folder: pathlib.Path) -> int | None:
    return folder.stat().st_ino if folder.exists() else None


def _fingerprint(shard: pathlib.Path) -> bytes | None:
    """A hash of the settings, a shard's size and its last checksum. None if the shard is gone.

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


def _replaced_error(folder: pathlib.Path) -> ValueError:
    return ValueError(
        f"{folder} was replaced, changed or removed after it was opened. Open it again."
    )


def _read(folder: pathlib.Path) -> Stored:
    settings, spec = _read_settings(folder)
    with _json_document(folder / _FEATURES_FILE) as document:
        features = document["featuresDict"]["features"]
        shapes = {key: _tensor_shape(key, features[key]["tensor"]) for key in sorted(features)}
    with _json_document(folder / INFO_FILE) as info:
        _require_equal("the number of splits", len(info["splits"]), 1)
        (split,) = info["splits"]
        # File names are made from constants, so that nothing here can point out of the folder.
        _require_equal("name", info["name"], DATASET)
        _require_equal("fileFormat", info.get("fileFormat", "tfrecord"), "tfrecord")
        _require_equal("filepathTemplate", split.get("filepathTemplate", _TEMPLATE), _TEMPLATE)
        name = checked_name(split["name"])
        lengths = _integers("shardLengths", split["shardLengths"], least=0)
        checks.integer("the number of samples", sum(lengths), 1)
        # Only our own count of the bytes is known to be exact. TFDS never checks it.
        num_bytes = None if settings is None else int(split["numBytes"])
    shards = tuple(
        Shard(_checked_file(folder / shard_name(name, number, len(lengths))), length)
        for number, length in enumerate(lengths)
        if length
    )
    fingerprints = {shard.path: _fingerprint(shard.path) for shard in shards}
    interleaved = not info.get("disableShuffling")
    stored = Stored(folder, shapes, shards, interleaved, settings, spec, fingerprints)
    _check_sizes(stored, num_bytes)
    return stored


def write(
    folder: pathlib.Path, features: dict[str, object], shards: Sequence[Shard], split: Split
) -> None:
    """Writes into `folder` the JSON files for these shards, whose records have these `features`."""
    documents = {
        INFO_FILE: _info_document(split, shards),
        _FEATURES_FILE: features,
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


def features_of(sample: Flat) -> dict[str, object]:
    """TFDS's description of records that are shaped like `sample`."""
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


def _feature(data: np.ndarray) -> dict[str, object]:
    """TFDS's description of one key. Like dm-clrs, it declares 64 bits whatever is stored."""
    return {
        "pythonClassName": f"{_FEATURE_CLASSES}.tensor_feature.Tensor",
        "tensor": {
            "dtype": "float64" if data.dtype.kind == "f" else "int64",
            "encoding": "none",
            "shape": {"dimensions": list(map(str, data.shape))} if data.shape else {},
        },
    }


def _read_settings(folder: pathlib.Path) -> tuple[dict[str, object] | None, Spec | None]:
    """The settings and the spec in our own file. Each is None if the folder does not record it."""
    if not (folder / _SETTINGS_FILE).exists():
        return None, None
    with _json_document(folder / _SETTINGS_FILE) as document:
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


def _tensor_shape(key: str, tensor: dict[str, Any]) -> tuple[int, ...]:
    """The shape in TFDS's description of one key, which must be of plain numbers."""
    _require_equal(f"the encoding of {key!r}", tensor.get("encoding", "none"), "none")
    if not re.fullmatch(r"(float|u?int)\d+|bool", tensor["dtype"]):
        raise ValueError(f"{key!r} holds {reprlib.repr(tensor['dtype'])}, not numbers")
    shape = _integers(f"the shape of {key!r}", tensor["shape"].get("dimensions", []), least=1)
    least_rank = 1 if is_hint(key) else 0
    checks.integer(f"the rank of {key!r}", len(shape), least_rank, _HIGHEST_RANK)
    return shape


def _integers(what: str, values: list[int | str], least: int) -> tuple[int, ...]:
    """A checked list of 64-bit integers, which protobuf's JSON holds as strings or as numbers."""
    _require_equal(f"the type of {what}", type(values).__name__, "list")
    numbers = (int(value) if isinstance(value, str) else value for value in values)
    return tuple(checks.integer(what, number, least, 2**63) for number in numbers)


def _require_equal(what: str, value: object, expected: object) -> None:
    if value != expected:
        raise ValueError(f"{what} is {reprlib.repr(value)}, not {expected!r}")


def _check_sizes(stored: Stored, num_bytes: int | None) -> None:
    """Refuses files too small for their declared samples, or of another size than `num_bytes`."""
    for path, length in stored.shards:
        # A value takes a byte at the least.
        if length * (FRAMING_BYTES + stored.values_per_sample) > path.stat().st_size:
            raise damaged(
                path, f"it is too small for {length} samples of {stored.values_per_sample} values"
            )
    found = _record_bytes(stored.shards)
    if num_bytes is not None and found != num_bytes:
        raise damaged(stored.folder, f"its records take {found} bytes, not {num_bytes}")


def _record_bytes(shards: Sequence[Shard]) -> int:
    """The size of the shards' records, without their framing."""
    return sum(path.stat().st_size - length * FRAMING_BYTES for path, length in shards)


@contextlib.contextmanager
def _json_document(path: pathlib.Path) -> Iterator[Any]:
    """Yields a file's JSON. Whatever goes wrong in taking it apart is reported as damage."""
    if _checked_file(path).stat().st_size > _LARGEST_JSON:
        raise damaged(path, f"it is larger than {_LARGEST_JSON >> 20} MiB")
    try:
        yield json.loads(path.read_bytes())
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from None
    except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise damaged(path, str(error).rstrip(".")) from None


def _checked_file(path: pathlib.Path) -> pathlib.Path:
    """Returns `path`, if it is a file that lies in its own folder."""
    if not path.is_file():
        raise damaged(path, "there is no such file")
    if path.resolve().parent != path.parent.resolve():
        raise damaged(path, "it is a link that leads out of its folder")
    return path


def damaged(path: pathlib.Path, problem: str) -> ValueError:
    """The error for a file or a folder that cannot be read."""
    return ValueError(
        f"Cannot read {path}: {problem}. Copy the split again, or rebuild it with overwrite."
    )
