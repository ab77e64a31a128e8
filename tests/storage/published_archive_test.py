"""The splits equal the published CLRS30_v1.0.0 archive, going by its digests."""

import collections
import hashlib
import json

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data._batches import flat
from clrs_data._storage import SeededSplit, _order
from tests import shared_data

UNPUBLISHED = {"quickselect": {"hint_pivot"}}
# Two problems of 64 nodes can have 100 MB of hints.
BATCH_SIZES = {"train": 50, "val": 32, "test": 2}


def published(name):
    files = json.loads(shared_data.path("published_archive_digests.json").read_text())["files"]
    (entry,) = (each for each in files if each["path"] == f"{name}.npz")
    return entry


def as_digested(name, split):
    """A split's arrays `[N, ...]` in stored order, and its number of hint rows."""
    dtypes = {
        key: "<f4" if cd.SPECS[name][probe][2] == cd.Type.SCALAR else "i1"
        for key, probe in flat.keys_of(cd.SPECS[name]).items()
        if key not in UNPUBLISHED.get(name, ())
    } | {"lengths": "<i2"}
    parts = collections.defaultdict(list)
    for batch in cd.benchmark_batches(name, split, BATCH_SIZES[split]).as_numpy_iterator():
        columns = flat.flatten(batch)
        for key, dtype in dtypes.items():
            first_row_only = flat.is_hint(key) and split != "train"
            column = columns[key][:, :1] if first_row_only else columns[key]
            parts[key].append(column.astype(dtype))  # A copy, so that the batch is freed.
    order = _order.stored_order(split, sum(map(len, parts["lengths"])))
    arrays = {key: np.concatenate(parts.pop(key))[order] for key in dtypes}
    return arrays, len(batch.features.hints[0].data)


class PublishedArchiveTest(parameterized.TestCase):
    @parameterized.parameters(*cd.CLRS_30_ALGS)
    def test_sizes(self, name):
        entry = published(name)
        for split in cd.CLRS30:
            chosen = SeededSplit.of(name, split)
            nodes = 4 if name == "segments_intersect" else chosen.options["length"]
            nodes += name == "optimal_bst"  # One more gap than keys.
            self.assertEqual(
                (chosen.num_samples, nodes), (entry["samples"][split], entry["nodes"][split])
            )


@pytest.mark.slow
@pytest.mark.optimized
class DigestTest(parameterized.TestCase):
    def tearDown(self):
        jax.clear_caches()  # No two algorithms share a program.

    @parameterized.parameters(*cd.CLRS_30_ALGS)
    def test_content(self, name):
        entry, sha = published(name), hashlib.sha256()
        for split in sorted(cd.CLRS30):
            arrays, rows = as_digested(name, split)
            self.assertEqual(rows, entry["max_hint_frames"][split], split)
            for key, array in sorted(arrays.items()):
                sha.update(f"{split}/{key}{array.dtype.str}{array.shape!r}".encode())
                sha.update(np.ascontiguousarray(array))
        self.assertEqual(sha.hexdigest(), entry["content_sha256"])


if __name__ == "__main__":
    absltest.main()
