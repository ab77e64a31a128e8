"""Chunk streams that meet an endless algorithm, or a state with other options."""

import itertools
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data._loading import _loader
from clrs_data.samplers.sources._setup import Setup
from tests import own_algorithms, probes, solvers


def joined(task, state, count, length=25):
    chunks = []
    for _ in range(count):
        state, chunk = task.next_chunk(state, length)
        chunks.append(chunk)
    return state, chunks


def rows(chunks):
    return jax.tree.map(lambda *parts: np.concatenate(parts), *chunks)


class OverrunTest(parameterized.TestCase):
    def test_an_endless_trajectory_is_dropped_with_no_is_last(self):
        task = cd.make(own_algorithms.register(self), 3)
        chunk = rows(joined(task, task.init_chunks(jax.random.key(0), 4), 4)[1])
        kinds = set()
        for lane in range(4):
            for start, end in itertools.pairwise(np.flatnonzero(chunk.features.is_first[:, lane])):
                endless = chunk.probe("key").data[start, lane, 0] > 0.5
                expected = [0, 0, 0, 0] if endless else [0, 0, 1]
                self.assertEqual(chunk.features.is_last[start:end, lane].tolist(), expected)
                kinds.add(endless)
        self.assertLen(kinds, 2)

    @parameterized.parameters(
        lambda task: next(cd.Loader(task, 4, chunk_length=25)),
        lambda task: next(cd.Loader(task, 4)),
        lambda task: cd.TaskSource(task, 4).batch(range(4)),
    )
    def test_what_runs_on_the_host_raises(self, job):
        task = cd.make(own_algorithms.register(self), 3, low=0.6)
        with self.assertRaisesRegex(ValueError, "countdown ran past its bound of 3 steps"):
            job(task)


class RingTest(parameterized.TestCase):
    @parameterized.parameters((2, 1), (2, 6), (4, 7), (16, 32))
    @pytest.mark.slow_except("2, 6")
    def test_any_depth_and_chunk_length_give_chunkifys_rows(self, depth, length):
        task = cd.make("bfs", 4, p=(0.0, 1.0, depth / 20))  # Many trajectories have one row.
        self.enterContext(mock.patch.object(Setup, "ring_depth", depth))
        key = jax.random.key(0)
        batches = (task.sample(jax.random.fold_in(key, k), 3) for k in itertools.count())
        _, chunks = joined(task, task.init_chunks(key, 3), 20, length)
        cd.compare_trees(chunks, list(itertools.islice(cd.chunkify(batches, length), 20)))

    @pytest.mark.slow
    def test_an_interrupted_loader_finds_its_stream_again(self):
        task = cd.make("bfs", 4, p=(0.0, 1.0, 0.8))
        loader, twin = (cd.Loader(task, 3, chunk_length=32) for _ in range(2))
        next(loader), next(twin)
        with mock.patch.object(_loader, "consume_stream", side_effect=KeyboardInterrupt):
            self.assertRaises(KeyboardInterrupt, next, loader)
        cd.compare_trees(*(list(itertools.islice(each, 3)) for each in (loader, twin)))


class OtherOptionsTest(absltest.TestCase):
    @pytest.mark.slow
    def test_trajectories_stay_whole_and_then_follow_the_new_options(self):
        sparse, dense = (cd.make("dijkstra", 7, p=p) for p in (0.45, 1.0))
        state, before = joined(sparse, sparse.init_chunks(jax.random.key(0), 8), 1)
        chunk = rows([*before, *joined(dense, state, 9)[1]])
        (inputs, _, is_first, is_last), outputs = chunk
        graphs = chunk.probe("A").data
        unchanged = (graphs[1:] == graphs[:-1]).all(axis=(2, 3))
        self.assertTrue(unchanged[is_first[1:] == 0].all())
        ends = jax.tree.map(lambda x: x[is_last == 1], (inputs, outputs))
        for sample in probes.samples(
            cd.Feedback(cd.Features(ends[0], (), is_last[is_last == 1]), ends[1])
        ):
            solvers.check("dijkstra", sample)
        self.assertTrue(graphs[-1].all())


if __name__ == "__main__":
    absltest.main()
