import dataclasses
import shutil
from unittest import mock

import flax.serialization
import jax
import jraph
import numpy as np
from absl.testing import absltest

import clrs_data as cd
from network import loop
from tests import temporary


class NeighboursTest(absltest.TestCase):
    def test_the_example_resumes_in_the_middle_of_trajectories(self):
        settings = loop.Settings(steps=4, width=4, batch_size=2, chunk_length=2, validate_every=2)
        folder, tasks = temporary.folder(self), [cd.make("minimum", 7)]

        def last_update():
            with mock.patch.object(loop, "update", wraps=loop.update) as update:
                best = loop.train(tasks, settings, folder)
            return update.call_count, (best, update.call_args.args[2:])

        _, whole = last_update()
        shutil.rmtree(folder / "4")
        count, resumed = last_update()
        self.assertEqual(count, 2)
        cd.compare_trees(resumed, whole, rtol=0, atol=0)
        with self.assertRaisesRegex(ValueError, "trained with {'seed': 0}"):
            loop.train(tasks, dataclasses.replace(settings, seed=1), folder)

    def test_flax_stores_a_chunk_stream(self):
        task = cd.make("bfs", 4)
        state, _ = task.next_chunk(task.init_chunks(jax.random.key(0), 2), 3)
        restored = flax.serialization.from_bytes(state, flax.serialization.to_bytes(state))
        cd.compare_trees(task.next_chunk(restored, 3), task.next_chunk(state, 3), rtol=0, atol=0)

    def test_jraph_takes_the_padding_off(self):
        batch = cd.make("bfs", (3, 5), graph="path", sparse=True).sample(
            jax.random.key(0), 2, length=np.array([3, 5])
        )
        graphs = jraph.unbatch(jraph.unpad_with_graphs(jraph.GraphsTuple(**cd.to_jraph(batch))))
        for index, graph in enumerate(graphs):
            np.testing.assert_array_equal(
                graph.senders, cd.unpad(batch, index).probe("senders").data[0]
            )
        self.assertEqual([len(graph.nodes["pos"]) for graph in graphs], [3, 5])


if __name__ == "__main__":
    absltest.main()
