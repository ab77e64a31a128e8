"""A `TextDataset` as a folder of shards.

FOLDER/train-00003-of-00256.parquet     a run of the items, each with its index as `id`
FOLDER/README.md                        lists every shard, for `datasets.load_dataset`
FOLDER/manifest.json                    the arguments and the counts; it appears last
"""

import collections
import hashlib
import json
import os
import pathlib
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import TypedDict

from clrs_data._files import Outcome, ShardedFolder, Share, local_path, require_executor
from clrs_data.clrs_text._records._dataset import TextDataset
from clrs_data.clrs_text._records._excluding import Record
from clrs_data.clrs_text._records._items import items_of
from clrs_data.clrs_text._records._record_files import writer_of
from clrs_data.samplers.sources import has_own_code

FORMAT_VERSION = 1

_MANIFEST = "manifest.json"
_CARD = "README.md"
_DIGESTED_RECORDS = 256
_TRIAL_RECORDS = 8


class _Count(TypedDict):
    """How much there is of one algorithm and length. Characters are those of `text`."""

    algo_name: str
    length: int
    records: int
    characters: int


def write_shards(
    dataset: TextDataset,
    folder: str | os.PathLike[str],
    shards: int,
    *,
    format: str = "parquet",
    share: tuple[int, int] | None = None,
    executor: Executor | None = None,
) -> Outcome:
    """Writes a dataset as a folder that `datasets.load_dataset` reads, once it is complete.

    The records are the items in order, with the index as `id` in place of `metadata`. The files do
    not depend on who writes them. A second call writes only the shards that are missing, and
    refuses a folder that was begun with other arguments. That includes a change to your own
    algorithm or function, if it shows in the first 256 records of a task. Before it begins a
    folder, this process makes a few records of each task, so that a refusal leaves nothing behind.

    The folder has format version 1. Its `manifest.json` appears last, with the arguments and with
    the records and characters by algorithm and length. Its `README.md` lists every shard, so that
    `datasets` refuses the folder while one is missing. Grain reads the result of `load_dataset`, or
    each file as a `grain.experimental.ParquetIterDataset`.

    The hidden folder `.shards` has its own format version, which is 1. It holds the arguments, and
    each finished shard's name, size and summary, as JSON.

    Args:
      dataset: The records.
      folder: A new or empty one, which all workers can see.
      shards: The number of files.
      format: "parquet", which needs the extra of that name, or "jsonl".
      share: `(i, n)`, with `i` from 1 to `n`, to write only that part of the shards.
      executor: What runs the shards. By default this process does, one after another. Workers that
        were forked after JAX started are refused. `JAX_PLATFORMS=cpu` keeps them off a GPU.

    Returns:
      A named tuple of how many shards were `written`, were `skipped` as they were there already,
      and are still `missing` from other shares.
    """
    require_executor(executor)
    return Corpus(dataset, folder, shards, format).build(Share.checked(share), executor)


class Corpus:
    """The job of `write_shards`, with its arguments checked. It pickles, to go to the workers."""

    def __init__(
        self, dataset: TextDataset, folder: str | os.PathLike[str], shards: int, file_format: str
    ) -> None:
        if not isinstance(dataset, TextDataset):
            raise TypeError(f"dataset must be a TextDataset, got {dataset!r:.80}.")
        self._dataset = dataset
        self._write_records = writer_of(file_format)
        self._arguments = dataset._settings | {"format": file_format}
        self.folder = ShardedFolder(
            local_path(folder),
            self._arguments | _own_code_digest(dataset) | {"corpus_version": FORMAT_VERSION},
            count=shards,
            prefix="train",
            suffix=f".{file_format}",
            manifest=_MANIFEST,
        )
        if self.folder.count > len(dataset):
            raise ValueError(f"{len(dataset)} records cannot fill {shards} shards. Use fewer.")

    def build(
        self,
        share: Share,
        executor: Executor | None = None,
        progress: Callable[[int], object] = lambda number: None,
    ) -> Outcome:
        """As `ShardedFolder.build`."""
        self.folder.check()
        if not self.folder.is_claimed():
            self._try_each_task()
        return self.folder.build(self._write_shard, self._write_manifest, share, executor, progress)

    def _try_each_task(self) -> None:
        """Raises any task's refusal before the folder records arguments that cannot be served."""
        # Small sizes are the ones that run out of problems, so their refusal comes first.
        for task in sorted(self._dataset._mix.tasks, key=lambda task: task.num_nodes):
            list(items_of(task, range(_TRIAL_RECORDS), self._dataset._rules))

    def _indices_of(self, shard: int) -> range:
        size = len(self._dataset)
        return range(shard * size // self.folder.count, (shard + 1) * size // self.folder.count)

    def _write_shard(self, number: int, path: pathlib.Path) -> list[_Count]:
        tally = _Tally()

        def records() -> Iterator[Record]:
            for item in self._dataset._items(self._indices_of(number)):
                metadata = item.pop("metadata")
                tally.add(item["algo_name"], item["length"], 1, len(item["text"]))
                yield {"id": metadata["source_index"], **item}

        self._write_records(records(), path)
        # The card is in place before any shard, or `datasets` would take some shards for all.
        if not (self.folder.path / _CARD).exists():
            self._write_card(path.parent).replace(self.folder.path / _CARD)
        return tally.counts()

    def _write_manifest(self, summaries: list[list[_Count]], scratch: pathlib.Path) -> None:
        tally = _Tally()
        files = []
        for number, counts in enumerate(summaries):
            files.append({"name": self.folder.name(number), **_totals(counts)})
            for count in counts:
                tally.add(**count)
        manifest = {
            "format_version": FORMAT_VERSION,
            "arguments": self._arguments | {"shards": self.folder.count},
            **_totals(tally.counts()),
            "counts": tally.counts(),
            "files": files,
        }
        (scratch / _MANIFEST).write_bytes(f"{json.dumps(manifest, indent=2)}\n".encode())
        self._write_card(scratch)

    def _write_card(self, scratch: pathlib.Path) -> pathlib.Path:
        """Writes a Hugging Face dataset card. It names each shard, so a missing one is an error."""
        lines = [
            "---",
            "configs:",
            "- config_name: default",
            "  data_files:",
            "  - split: train",
            "    path:",
            *(f"    - {self.folder.name(number)}" for number in range(self.folder.count)),
            "---",
            f"CLRS-Text records, made by clrs-data. {_MANIFEST} appears when they are complete.",
        ]
        card = scratch / _CARD
        card.write_bytes("".join(f"{line}\n" for line in lines).encode())
        return card


def _own_code_digest(dataset: TextDataset) -> dict[str, str]:
    """A hash of the first records of the tasks with a user's code, whose answers no name fixes."""
    tasks = [task for task in dataset._mix.tasks if has_own_code(task)]
    if not tasks:
        return {}
    indices = range(min(len(dataset), _DIGESTED_RECORDS))
    digest = hashlib.sha256()
    for task in tasks:
        for item in items_of(task, indices, dataset._rules):
            digest.update(item["text"].encode())
    return {"digest of your code's records": digest.hexdigest()[:16]}


class _Tally:
    """Running sums of records and characters, by algorithm and length."""

    def __init__(self) -> None:
        self._records: collections.Counter[tuple[str, int]] = collections.Counter()
        self._characters: collections.Counter[tuple[str, int]] = collections.Counter()

    def add(self, algo_name: str, length: int, records: int, characters: int) -> None:
        self._records[algo_name, length] += records
        self._characters[algo_name, length] += characters

    def counts(self) -> list[_Count]:
        return [
            _Count(
                algo_name=name,
                length=length,
                records=self._records[name, length],
                characters=self._characters[name, length],
            )
            for name, length in sorted(self._records)
        ]


def _totals(counts: list[_Count]) -> dict[str, int]:
    return {
        "records": sum(count["records"] for count in counts),
        "characters": sum(count["characters"] for count in counts),
    }
