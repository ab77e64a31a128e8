import shutil
from unittest import mock

import flax.serialization
import jax
import jraph
import numpy as np
from absl.testing import absltest

import clrs_data as cd
from examples import train
from tests import temporary


class NeighboursTest(absltest.TestCase):
    def test_the_example_resumes_where_it_stopped(self):
        self.enterContext(mock.patch.object(train, "SAVE_EVERY", 2))
        folder, tasks = temporary.folder(self), [cd.make("bfs", (3, 4))]
        whole = train.train(tasks, 4, 0, folder)
        shutil.rmtree(folder / "4")
        with mock.patch.object(jax.random, "fold_in", wraps=jax.random.fold_in) as fold_in:
            cd.compare_trees(train.train(tasks, 4, 0, folder), whole, rtol=0, atol=0)
        self.assertEqual([call.args[1] for call in fold_in.call_args_list], [0, 2, 3])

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
