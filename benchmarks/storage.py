"""Building and reading stored splits, beside dm-clrs. Compiling is timed, importing is not.

Each side of each job runs in a process of its own. Peak memory is read from Linux's /proc.
"""

import argparse
import collections
import itertools
import json
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any

_SIDES = ("ours", "dm_clrs")
_BATCH_SIZE = 32
_LATER_SECONDS = 1.0


def measure(
    algorithms: Sequence[str] | None = None,
    splits: Sequence[str] = ("train", "val", "test"),
    read: Sequence[str] | None = None,
) -> list[dict[str, Any]]:
    """A row for the whole build, then two for each split read: its first pass, and a later one.

    Both sides read what dm-clrs built. The matchers are built at dm-clrs's lengths on both sides.

    Args:
      algorithms: What to build; by default, CLRS-30.
      splits: Which splits of each to build and read.
      read: The algorithms to read; by default, all that were built.

    Returns:
      Dicts of `job`, seconds `ours` and `dm_clrs`, their `ratio`, and peak memory `ours_mib` and
      `dm_clrs_mib`.
    """
    from clrs_data import CLRS_30_ALGS

    algorithms = algorithms or CLRS_30_ALGS
    if unbuilt := set(read or ()) - set(algorithms):
        raise ValueError(f"Cannot read {sorted(unbuilt)}: add them to the algorithms.")
    chosen = list(itertools.product(algorithms, splits))
    with tempfile.TemporaryDirectory() as scratch:
        root, builds = f"{scratch}/root", []
        for side in _SIDES:
            shutil.rmtree(root, ignore_errors=True)  # Only one copy is on disk at a time.
            builds.append(_in_subprocess(side, "build", root, chosen))
        rows = [_row(f"build {len(chosen)} splits", "seconds", *builds)]
        for name, split in itertools.product(read or algorithms, splits):
            reads = [_in_subprocess(side, "read", root, name, split) for side in _SIDES]
            rows.append(_row(f"read {name} {split}, first pass", "first", *reads))
            rows.append(_row(f"read {name} {split}, later pass", "later", *reads))
    return rows


def _row(job: str, key: str, ours: dict[str, float], theirs: dict[str, float]) -> dict[str, Any]:
    seconds = {"ours": ours[key], "dm_clrs": theirs[key], "ratio": theirs[key] / ours[key]}
    return {"job": job, **seconds, "ours_mib": ours["mib"], "dm_clrs_mib": theirs["mib"]}


def _in_subprocess(*arguments: Any) -> dict[str, float]:
    code = f"from benchmarks import storage; storage._work(*{arguments!r})"
    root = pathlib.Path(__file__).parents[1]
    result = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{arguments[:2]} failed:\n{result.stderr[-2000:]}")
    return json.loads(result.stdout.splitlines()[-1])


def _work(side: str, job: str, *arguments: Any) -> None:
    save, create_dataset = _ours() if side == "ours" else _dm_clrs()
    result = _build(save, *arguments) if job == "build" else _read(create_dataset, *arguments)
    peak = re.findall(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())
    print("\n" + json.dumps(result | {"mib": int(peak[0]) / 1024}))


def _ours() -> tuple[Any, Any]:
    from clrs_data._folders._writing import save_dataset
    from clrs_data.dataset import create_dataset
    from clrs_data.specs import CLRS30

    def save(root: str, name: str, split: str) -> None:
        save_dataset(root, name, split, length=CLRS30[split]["length"])

    return save, create_dataset


def _dm_clrs() -> tuple[Any, Any]:
    import clrs
    from tensorflow_datasets.core.utils import gcs_utils

    gcs_utils._is_gcs_disabled = True  # Or it looks for the dataset in a cloud bucket.

    def save(root: str, name: str, split: str) -> None:
        clrs.CLRSDataset(data_dir=root, config=f"{name}_{split}").download_and_prepare()

    return save, clrs.create_dataset


def _build(save: Any, root: str, chosen: list[tuple[str, str]]) -> dict[str, float]:
    start = time.perf_counter()
    for name, split in chosen:
        save(root, name, split)
    return {"seconds": time.perf_counter() - start}


def _read(create_dataset: Any, root: str, name: str, split: str) -> dict[str, float]:
    start = time.perf_counter()
    dataset, num_samples, _ = create_dataset(root, name, split, _BATCH_SIZE)
    batches = dataset.as_numpy_iterator()

    def one_pass() -> None:
        collections.deque(itertools.islice(batches, -(-num_samples // _BATCH_SIZE)), maxlen=0)

    one_pass()
    first = time.perf_counter() - start
    passes, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < _LATER_SECONDS:
        one_pass()
        passes += 1
    return {"first": first, "later": seconds / passes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", metavar="NAME", help="(default: CLRS-30)")
    parser.add_argument("--splits", nargs="+", default=["train", "val", "test"], metavar="SPLIT")
    parser.add_argument("--read", nargs="+", metavar="NAME", help="(default: all that are built)")
    rows = measure(**vars(parser.parse_args()))
    print("| Job | Ours, s | dm-clrs, s | Ratio | Ours, MiB | dm-clrs, MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    line = (
        "| {job} | {ours:.4g} | {dm_clrs:.4g} | {ratio:.1f}x "
        "| {ours_mib:,.0f} | {dm_clrs_mib:,.0f} |"
    )
    for row in rows:
        print(line.format_map(row))


if __name__ == "__main__":
    main()
