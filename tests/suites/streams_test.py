"""Test sets share nothing with training, with each other, or between their lengths.

A problem of `minimum` is its random numbers as they were drawn, and its first two have 48 bits. So
two problems share a prefix just where they have two values in a row in common.
"""

import dataclasses
import functools
import itertools
import re
import tempfile

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import clrs_text
from clrs_data._loading import Split

SEED, COUNT = 2, 8
SHORT, LONG, MIXED = (cd.make("minimum", length) for length in (4, 6, (4, 6)))
TAGS = (*range(8), 2**31 - 1, 2**31, *range(2**32 - 8, 2**32))


def keys_of(batch):
    return np.asarray(batch.probe("key").data)


def sampled(task, keys):
    return np.concatenate([keys_of(task.sample(key, COUNT, hints=False)) for key in keys])


def folded(depth):
    """Every key that is so many small numbers, or ones near the ends of 32 bits, from the seed."""
    keys = [jax.random.key(SEED)]
    for _ in range(depth):
        keys = [jax.random.fold_in(key, np.uint32(tag)) for key in keys for tag in TAGS]
    return keys


def loaded(task, **options):
    loader = cd.Loader([task, task], COUNT, SEED, **options)
    return np.concatenate([keys_of(batch) for _, batch in itertools.islice(loader, 6)])


def chunked(task):
    _, chunk = task.next_chunk(task.init_chunks(jax.random.key(SEED), COUNT), 12)
    return keys_of(chunk)


def stored(task, split):
    with tempfile.TemporaryDirectory() as root:
        cd.save_dataset(root, task, split, num_samples=COUNT, seed=SEED)
        return cd.FolderSource(root, "minimum", split).batch(range(COUNT))["input_key"]


def drawn(split):
    (batch,) = split.batches(COUNT, hints=False)
    return keys_of(batch)


def swept(task):
    return drawn(cd.suites.sweep(task, COUNT, SEED)["minimum"])


SOURCES = {
    "sample": lambda task: sampled(task, folded(0)),
    "folded keys": lambda task: sampled(task, folded(1) + folded(2)),
    "split keys": lambda task: sampled(task, jax.random.split(jax.random.key(SEED), 4)),
    "TaskSource": lambda task: cd.TaskSource(task, COUNT, SEED, hints=False).batch(range(COUNT))[
        "input_key"
    ],
    "Loader": functools.partial(loaded, hints=False),
    "stored train": functools.partial(stored, split="train"),
    "Loader of chunks": functools.partial(loaded, chunk_length=12),
    "chunks": chunked,
}
TEST_SETS = {
    "sweep": swept,
    "stored val": functools.partial(stored, split="val"),
    "stored test": functools.partial(stored, split="test"),
    "by hand": lambda task: drawn(Split(task, "dev", COUNT, SEED)),
    "by hand, too": lambda task: drawn(Split(task, "final", COUNT, SEED)),
}


@functools.cache
def problems(name, task):
    keys = (SOURCES | TEST_SETS)[name](task)
    return keys.reshape(-1, keys.shape[-1])


def runs(keys, length=2):
    """Each run of so many values in a row, apart from the padding."""
    windows = np.lib.stride_tricks.sliding_window_view(keys, length, axis=1).reshape(-1, length)
    return {tuple(window) for window in windows.tolist() if all(window)}


def printed_keys(texts):
    found = [re.search(r"key: \[(.*?)\]", text)[1] for text in texts]
    return np.array([text.split() for text in found], float)


class StreamsTest(parameterized.TestCase):
    def test_a_shared_prefix_would_be_seen(self):
        short, long = (problems("sample", task) for task in (SHORT, LONG))
        self.assertContainsSubset(runs(short), runs(long))
        np.testing.assert_array_equal(problems("stored train", SHORT), short)

    @parameterized.product(source=list(SOURCES), test_set=list(TEST_SETS))
    @pytest.mark.slow_except("'sample'", "keys'", "'TaskSource'", "'Loader'", "'stored train'")
    def test_training_draws_no_part_of_a_test_set(self, source, test_set):
        training = runs(problems(source, SHORT))
        self.assertGreaterEqual(len(training), 3 * COUNT)
        for task in (SHORT, LONG):
            self.assertNoCommonElements(training, runs(problems(test_set, task)))

    @parameterized.parameters(list(SOURCES))
    @pytest.mark.slow
    def test_nor_does_training_on_mixed_lengths(self, source):
        training = runs(problems(source, MIXED))
        for test_set, task in itertools.product(TEST_SETS, (SHORT, LONG, MIXED)):
            self.assertNoCommonElements(training, runs(problems(test_set, task)))

    @parameterized.parameters(("TextDataset", "folded keys"), ("sample_tokens", "sample"))
    @pytest.mark.slow
    def test_nor_does_text(self, source, twin):
        if source == "TextDataset":
            dataset = clrs_text.TextDataset({"minimum": [4]}, COUNT, seed=SEED)
            keys = printed_keys(record["question"] for record in dataset)
        else:
            tokens, _ = clrs_text.sample_tokens(SHORT, jax.random.key(SEED), COUNT, 128)
            keys = printed_keys(map(clrs_text.decode, np.asarray(tokens.ids)))

        def shares_a_prefix(other):  # Text keeps three decimals.
            return (np.abs(keys[:, None] - other[None, :, :4]).max(-1) < 0.002).any()

        self.assertTrue(shares_a_prefix(problems(twin, SHORT)))
        for test_set, task in itertools.product(TEST_SETS, (SHORT, LONG)):
            self.assertFalse(shares_a_prefix(problems(test_set, task)))

    def test_test_sets_and_their_lengths_share_nothing(self):
        sets = [runs(problems(name, task)) for name in TEST_SETS for task in (SHORT, LONG)]
        sets += [runs(swept(task)) for task in (MIXED, MIXED.replace(length={4: 3, 6: 1}))]
        self.assertEqual(len(set().union(*sets)), sum(map(len, sets)))

    def test_a_sweeps_samples_follow_neither_its_label_nor_its_size(self):
        (split,) = cd.suites.sweep(LONG, 2 * COUNT, SEED, length={"short": 4}).values()
        first = next(iter(dataclasses.replace(split, label="train").batches(COUNT, hints=False)))
        np.testing.assert_array_equal(keys_of(first), problems("sweep", SHORT))


if __name__ == "__main__":
    absltest.main()
