"""A folder of shards that any number of processes on any machines write together.

A shard is a pure function of the folder's arguments and its number. So no process waits for
another: each attempt works in a scratch folder of its own and renames its file into place, and it
does no harm to make a shard twice. The scratch folders of other attempts are deleted only once
their shard is in place, when it no longer matters whether they are dead or alive.

    FOLDER/NAME-00003-of-00256.SUFFIX
    FOLDER/MANIFEST                     appears last
    FOLDER/.shards/arguments/HASH.json  the format version, and what the shards are a function of
    FOLDER/.shards/shard-00003.json     the shard's name, size and summary
    FOLDER/.shards/survey-00003.json    what all shards need to know of this one, if anything
    FOLDER/.shards/scratch/             attempts, both running and killed

`datasets.load_dataset` and TFDS pass over hidden names. The arguments are named by their hash, so
that copying one folder onto another keeps both records if they differ.
"""

import concurrent.futures
import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import pathlib
import random
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple, TypeAlias

import jax

from clrs_data._files._output import sync_folder
from clrs_data._files._paths import local_path
from clrs_data.samplers.runtime import checks, require_unforked, uses_x64
from clrs_data.samplers.sources import as_json, settings_differences

FORMAT_VERSION = 1
MOST_SHARDS = 99_999  # A file's name has five digits for the count.

_RECORDS = ".shards"
_ARGUMENTS = "arguments"

Json: TypeAlias = Any
WriteShard: TypeAlias = Callable[[int, pathlib.Path], Json]
"""Writes the shard of this number to this path, and returns a small summary of it."""
WriteManifest: TypeAlias = Callable[[list[Json], pathlib.Path], None]
"""Given every shard's summary, writes the manifest and any other small files into this folder."""


class Share(NamedTuple):
    """Part `number` of `of`, counting from 1. Shards are dealt out to the parts in turn."""

    number: int = 1
    of: int = 1

    @classmethod
    def checked(cls, share: tuple[int, int] | None) -> "Share":
        """The share `(i, n)`, or the whole job for None."""
        if share is None:
            return cls()
        if not isinstance(share, tuple | list) or len(share) != 2:
            raise TypeError(f"share must be (i, n) with i from 1 to n, got {share!r}.")
        of = checks.integer("n of share=(i, n)", share[1], 1)
        return cls(checks.integer("i of share=(i, n)", share[0], 1, of), of)

    @classmethod
    def parse(cls, text: str) -> "Share":
        """The share in the option `--share I/N`."""
        match = re.fullmatch(r"(\d+)/(\d+)", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise ValueError(f"--share must be I/N with I from 1 to N, such as 2/4, got {text!r}.")
        return cls(int(match[1]), int(match[2]))

    def shards(self, count: int) -> range:
        """The numbers of its shards, among `count` that are numbered from 0."""
        return range(self.number - 1, count, self.of)

    def after(self, count: int) -> "Share":
        """The same share of the next folder, once `count` shards have been dealt out."""
        return Share((self.number - 1 - count) % self.of + 1, self.of)


class Outcome(NamedTuple):
    """What one run did, in shards. Its `str` is a line for a command to print."""

    written: int
    skipped: int  # Those of its share that were there already.
    missing: int  # Those of any share that the folder lacks. It is complete if there are none.

    def __str__(self) -> str:
        if self.written:
            done = f"{self.written} built, {self.skipped} already there."
        elif self.skipped:
            done = f"nothing to do: 0 built, {self.skipped} already there."
        else:
            done = "nothing to do, since there are more shares than shards."
        if self.missing:
            return f"{done} Other shares have {self.missing} still to build."
        return done


@dataclasses.dataclass
class ShardedFolder:
    """A folder of `count` shards and a manifest. `build` does a share of the work.

    Attributes:
      path: The folder. It is made absolute, since workers have other working directories.
      arguments: All that the shards depend on, as JSON. A folder with others is refused.
      count: The number of shards.
      prefix: What a shard's name has before `-00003-of-00256`.
      suffix: What it has after that.
      manifest: The name of the file that appears last, and so marks the folder as complete.
    """

    path: pathlib.Path
    arguments: Mapping[str, object]
    count: int
    prefix: str
    suffix: str
    manifest: str

    def __post_init__(self) -> None:
        self.path = local_path(self.path).expanduser().absolute()
        self.count = checks.integer("shards", self.count, 1, MOST_SHARDS)
        self.arguments = as_json({**self.arguments, "shards": self.count, "file": self.name(0)})

    def name(self, number: int) -> str:
        """The file name of a shard."""
        return f"{self.prefix}-{number:05}-of-{self.count:05}{self.suffix}"

    def build(
        self,
        write_shard: WriteShard,
        write_manifest: WriteManifest,
        share: tuple[int, int] | None = None,
        executor: Executor | None = None,
        progress: Callable[[int], object] = lambda number: None,
    ) -> Outcome:
        """Writes the shards of a share that are missing, and the manifest if no other is.

        Args:
          write_shard: A pure function, which must pickle if the executor has other processes.
          write_manifest: A pure function too. It runs in this process.
          share: `(i, n)`, by default the whole job.
          executor: What runs the shards. By default this process does, one after another.
          progress: Is called in this process with the number of each shard that was written.
        """
        share = Share.checked(share)
        require_executor(executor)
        self.claim()
        pending = self.pending(share)
        self.write(write_shard, pending, executor, progress)
        missing = self.complete(write_manifest)
        return Outcome(len(pending), len(share.shards(self.count)) - len(pending), missing)

    def is_claimed(self) -> bool:
        """Whether the folder records these very arguments, and no others."""
        recorded = _recorded_arguments(self.path)
        return bool(recorded) and all(each == self.arguments for each in recorded)

    def check(self) -> None:
        """Refuses a folder that has other arguments or someone else's files. It writes nothing."""
        # The files are listed first, since another share records its arguments before it adds any.
        files = sorted(path.name for path in self.path.glob("[!.]*"))
        if _recorded_arguments(self.path):
            self._require_claimed()
        elif files:
            raise FileExistsError(
                f"{self.path} holds other files, such as {files[0]}. Use a new or empty folder."
            )
        elif self.path.is_file():
            raise FileExistsError(f"{self.path} is a file. Shards need a new or empty folder.")

    def claim(self) -> None:
        """Records the arguments in a new folder, or checks them against those that it records."""
        import filelock

        self.check()
        if self.is_claimed():  # A finished folder may be read-only.
            return
        (self._records / _ARGUMENTS).mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._records / "lock"):
            self.check()
            digest = hashlib.sha256(json.dumps(self.arguments, sort_keys=True).encode())
            record = self._records / _ARGUMENTS / f"{digest.hexdigest()[:16]}.json"
            with self._attempt(record, record.exists) as scratch:
                document = {"format_version": FORMAT_VERSION, "arguments": self.arguments}
                _record(document, scratch, record)

    def pending(self, share: Share) -> list[int]:
        """The numbers of a share's shards that are missing."""
        return [number for number in share.shards(self.count) if not _has_shard(self.path, number)]

    def survey(
        self, measure: Callable[[int], Json], first: Sequence[int], executor: Executor | None
    ) -> list[Json]:
        """`measure(number)` of every shard, for shards that must know something of all the others.

        The results are recorded, so shares that run at once divide the work, and none waits for
        one that has not started. Each begins with `first`, its own shards, and then takes what is
        left in a random order, in which it seldom meets another.
        """
        others = sorted(set(range(self.count)) - set(first))
        random.Random().shuffle(others)
        numbers = [number for number in (*first, *others) if not self._finding(number).exists()]
        _run(functools.partial(self._survey_one, measure), numbers, executor, lambda number: None)
        return [_read_json(self._finding(number)) for number in range(self.count)]

    def write(
        self,
        write_shard: WriteShard,
        numbers: Sequence[int],
        executor: Executor | None,
        progress: Callable[[int], object],
    ) -> None:
        """Writes these shards, apart from any that another process finishes first."""
        _run(functools.partial(self._write_one, write_shard), numbers, executor, progress)

    def complete(self, write_manifest: WriteManifest) -> int:
        """Writes the manifest if every shard is there. Returns how many are missing.

        Each share looks after its own shards are in place, so the last to finish finds them all.
        """
        self._require_claimed()
        missing = len(self.pending(Share()))
        if missing:
            return missing
        manifest = self.path / self.manifest
        if not manifest.exists():
            receipts = (_read_json(_receipt(self.path, number)) for number in range(self.count))
            summaries = [receipt["summary"] for receipt in receipts]
            with self._attempt(manifest, manifest.exists) as scratch:
                write_manifest(summaries, scratch)
                for path in sorted(set(scratch.iterdir()) - {scratch / self.manifest}):
                    _move(path, self.path / path.name)
                _move(scratch / self.manifest, manifest)
        self._clear_attempts("*")
        return 0

    @property
    def _records(self) -> pathlib.Path:
        return self.path / _RECORDS

    def _finding(self, number: int) -> pathlib.Path:
        """The file with a shard's result in the survey."""
        return self._records / f"survey-{number:05}.json"

    def _survey_one(self, measure: Callable[[int], Json], number: int) -> None:
        self._require_claimed()
        finding = self._finding(number)
        if not finding.exists():
            with self._attempt(finding, finding.exists) as scratch:
                _record(measure(number), scratch, finding)

    def _write_one(self, write_shard: WriteShard, number: int) -> None:
        self._require_claimed()
        is_there = functools.partial(_has_shard, self.path, number)
        if is_there():
            return
        name = self.name(number)
        receipt = _receipt(self.path, number)
        with self._attempt(receipt, is_there) as scratch:
            summary = write_shard(number, scratch / name)
            size = (scratch / name).stat().st_size
            # The receipt goes first, so that a kill cannot leave a shard without its summary.
            _record({"file": name, "bytes": size, "summary": summary}, scratch, receipt)
            _move(scratch / name, self.path / name)

    @contextlib.contextmanager
    def _attempt(self, goal: pathlib.Path, is_done: Callable[[], bool]) -> Iterator[pathlib.Path]:
        """A scratch folder in which to make `goal`. Success ends every other attempt at it."""
        scratch = self._records / "scratch" / f"{goal.name}.{uuid.uuid4().hex}"
        scratch.parent.mkdir(exist_ok=True)
        scratch.mkdir()
        try:
            yield scratch
        except OSError:
            if not is_done():  # If it is, another attempt came first and deleted this one's files.
                raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        self._clear_attempts(f"{goal.name}.*")

    def _clear_attempts(self, pattern: str) -> None:
        for scratch in list((self._records / "scratch").glob(pattern)):
            shutil.rmtree(scratch, ignore_errors=True)  # Others may be deleting it too.

    def _require_claimed(self) -> None:
        recorded = _recorded_arguments(self.path)
        if not recorded:
            raise FileNotFoundError(
                f"{self.path} was removed, or this worker cannot see it. Use a folder on a file "
                "system that all workers share."
            )
        found = (settings_differences(each, self.arguments) for each in recorded)
        differences = next(filter(None, found), None)
        if differences and len(recorded) > 1:
            raise FileExistsError(
                f"{self.path} was merged from folders with different arguments: {differences}. "
                "Merge only those with the same ones, into a new folder."
            )
        if differences:
            raise FileExistsError(
                f"{self.path} was begun with other arguments: {differences}. Give the same ones, "
                "use another folder, or delete this one."
            )


def missing_shards(folder: pathlib.Path) -> tuple[int, int] | None:
    """How many shards a folder lacks, and of how many. None if it is not a `ShardedFolder`."""
    recorded = _recorded_arguments(folder)
    if not recorded:
        return None
    count = checks.integer(f"shards of {folder}", recorded[0].get("shards"), 1, MOST_SHARDS)
    return sum(not _has_shard(folder, number) for number in range(count)), count


def require_executor(executor: Executor | None) -> None:
    """Refuses anything but an Executor or None, such as a Dask `Client` itself."""
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, got {type(executor).__name__}. "
            "For Dask, pass client.get_executor()."
        )


def _run(
    work: Callable[[int], None],
    numbers: Sequence[int],
    executor: Executor | None,
    progress: Callable[[int], object],
) -> None:
    """Calls `work` for each number. The first error cancels the calls that have not started."""
    if executor is None or not numbers:
        for number in numbers:
            work(number)
            progress(number)
        return
    executor.submit(_require_spawned).result()  # A fork could hang as early as unpickling `work`.
    futures = {}
    try:
        for number in numbers:
            futures[executor.submit(_in_precision, uses_x64(), work, number)] = number
        for future in concurrent.futures.as_completed(futures):
            future.result()
            progress(futures[future])
    finally:
        for future in futures:
            future.cancel()


def _require_spawned() -> None:
    try:
        require_unforked()
    except RuntimeError:
        raise ValueError(
            "The executor's workers are forks of a process that had started JAX, and would hang. "
            "Use ProcessPoolExecutor(mp_context=multiprocessing.get_context('spawn'))."
        ) from None


def _in_precision(x64: bool, work: Callable[[int], None], number: int) -> None:
    """Works with the caller's width of floats, which other threads and processes do not inherit."""
    with jax.enable_x64(x64):
        work(number)


def _receipt(folder: pathlib.Path, number: int) -> pathlib.Path:
    """The file with a shard's name, size and summary."""
    return folder / _RECORDS / f"shard-{number:05}.json"


def _has_shard(folder: pathlib.Path, number: int) -> bool:
    """Whether a shard is there at the size in its receipt, which a broken-off copy is not."""
    try:
        receipt = _read_json(_receipt(folder, number))
        return (folder / receipt["file"]).stat().st_size == receipt["bytes"]
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return False


def _recorded_arguments(folder: pathlib.Path) -> list[dict[str, object]]:
    """The arguments that a folder was begun with. One that was merged may have several sets."""
    paths = (folder / _RECORDS / _ARGUMENTS).glob("[!.]*.json")
    return [_read_arguments(path) for path in sorted(paths)]


def _read_arguments(path: pathlib.Path) -> dict[str, object]:
    document = _read_json(path)
    version = document.get("format_version") if isinstance(document, dict) else None
    if version != FORMAT_VERSION or not isinstance(document.get("arguments"), dict):
        raise ValueError(
            f"{path} is not of format version {FORMAT_VERSION}, which this clrs-data reads. "
            "Upgrade clrs-data, or use another folder."
        )
    return document["arguments"]


def _read_json(path: pathlib.Path) -> Json:
    try:
        return json.loads(path.read_bytes())
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}. Delete it, and run again.") from None


def _record(document: Json, scratch: pathlib.Path, path: pathlib.Path) -> None:
    """Writes JSON to `path` by way of `scratch`, so that a kill leaves nothing anywhere else."""
    text = json.dumps(document, indent=2, sort_keys=True)
    (scratch / path.name).write_bytes(f"{text}\n".encode())
    _move(scratch / path.name, path)


def _move(source: pathlib.Path, destination: pathlib.Path) -> None:
    """Renames a file once it is on the disk, so that even a power failure leaves all or nothing."""
    with source.open("r+b") as file:
        os.fsync(file.fileno())
    source.replace(destination)
    sync_folder(destination.parent)
