"""The random-access sources under real Grain and PyTorch loaders."""

import itertools
import json
from unittest import mock

import grain
import pytest
import torch
from absl.testing import parameterized

from clrs_data import FolderSource, TaskSource, compare_trees, make
from tests.storage import small


def new_source(kind):
    if kind == "task":
        return TaskSource(make("bellman_ford", 4), 4)
    return FolderSource(small.STORED, small.NAME, "val")


def take(iterator, count):
    return list(itertools.islice(iterator, count))


@parameterized.parameters("task", "folder")
class GrainTest(parameterized.TestCase):
    def test_shuffle_batch_and_checkpoint(self, kind):
        def pipeline(dataset):
            return dataset.shuffle(seed=1).repeat().batch(2)

        source = new_source(kind)
        batches = iter(pipeline(grain.MapDataset.source(source)))
        indices = take(pipeline(grain.MapDataset.range(len(source))), 6)
        compare_trees(take(batches, 3), [source.batch(each) for each in indices[:3]])
        resumed = iter(pipeline(grain.MapDataset.source(new_source(kind))))
        resumed.set_state(json.loads(json.dumps(batches.get_state())))
        compare_trees(take(resumed, 3), [source.batch(each) for each in indices[3:]])

    def test_data_loader_checkpoint(self, kind):
        def loader():  # Its checkpoint holds the source's repr.
            sampler = grain.samplers.IndexSampler(4, shuffle=True, seed=0)
            operations = [grain.transforms.Batch(2)]
            return grain.DataLoader(
                data_source=new_source(kind), sampler=sampler, operations=operations
            )

        batches, resumed = iter(loader()), iter(loader())
        next(batches)
        resumed.set_state(batches.get_state())
        compare_trees(take(resumed, 3), take(batches, 3))

    def test_batches_in_one_call(self, kind):
        source = new_source(kind)
        expected = source.batch([0, 1, 2, 3])
        with mock.patch.object(source, "_samples", wraps=source._samples) as samples:
            compare_trees(grain.MapDataset.range(4).batch(4).map(source.batch)[0], expected)
            self.assertEqual(samples.call_count, 1)
            self.assertLen(grain.MapDataset.source(source).shuffle(seed=0)._getitems(range(4)), 4)
            self.assertEqual(samples.call_count, 2)


@pytest.mark.filterwarnings("ignore:.*fork")
class TorchTest(parameterized.TestCase):
    @parameterized.parameters("task", "folder")
    def test_batches_in_one_call(self, kind):
        source = new_source(kind)
        with mock.patch.object(source, "_samples", wraps=source._samples) as samples:
            (batch,) = torch.utils.data.DataLoader(source, batch_size=4, shuffle=True)
        samples.assert_called_once()
        expected = source.batch(samples.call_args.args[0])
        compare_trees({key: tensor.numpy() for key, tensor in batch.items()}, expected)
        compare_trees(source.to_feedback(batch), source.to_feedback(expected))
        logits = 50.0 * torch.nn.functional.one_hot(batch["output_pi"]).mT
        self.assertLess(torch.nn.functional.cross_entropy(logits, batch["output_pi"]), 1e-6)

    @parameterized.parameters(("task", "spawn"), ("folder", "spawn"), ("folder", "fork"))
    def test_workers(self, kind, context):
        source = new_source(kind)
        loader = torch.utils.data.DataLoader(
            source, batch_size=2, num_workers=1, multiprocessing_context=context
        )
        batches = [{key: tensor.numpy() for key, tensor in batch.items()} for batch in loader]
        compare_trees(batches, [source.batch([0, 1]), source.batch([2, 3])])

    def test_a_forked_worker_fails_and_does_not_hang(self):
        loader = torch.utils.data.DataLoader(
            new_source("task"), num_workers=1, multiprocessing_context="fork"
        )
        with self.assertRaisesRegex(RuntimeError, "multiprocessing_context='spawn'"):
            list(loader)
