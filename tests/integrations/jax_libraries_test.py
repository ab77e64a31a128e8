import contextlib
import dataclasses
import re
import shutil
from unittest import mock

import equinox as eqx
import flax.serialization
import jax
import jraph
import numpy as np
import optax
from absl.testing import absltest
from flax import nnx

import clrs_data as cd
from network import loop
from tests import compilations, pages, temporary

CODERS = cd.supervision.Coders(cd.make("bfs", 4), 4)  # It has no features on the graph.


def loss_of(model):
    batch = CODERS.task.sample(jax.random.key(0), 4)
    logits, _ = cd.supervision.unroll(model, None, batch)
    return sum(cd.supervision.losses(batch, logits).values())


class NeighboursTest(absltest.TestCase):
    def test_the_example_resumes_in_the_middle_of_trajectories(self):
        settings = loop.Settings(steps=4, width=4, batch_size=2, chunk_length=2, validate_every=2)
        folder, tasks = temporary.folder(self), [cd.make("insertion_sort", 7, permutations=True)]

        def last_update():
            with mock.patch.object(loop, "update", wraps=loop.update) as update:
                best = loop.train(tasks, settings, folder)
            return update.call_count, (best, update.call_args.args[2:])

        _, whole = last_update()
        shutil.rmtree(folder / "4")
        with compilations.counted() as compiled:
            count, resumed = last_update()
        self.assertEqual(count, 2)
        self.assertEmpty([name for name in compiled if re.search("gradients|evaluate", name)])
        cd.compare_trees(resumed, whole, rtol=0, atol=0)
        with self.assertRaisesRegex(ValueError, "trained with {'seed': 0}"):
            loop.train(tasks, dataclasses.replace(settings, seed=1), folder)

    def test_coders_train_inside_an_nnx_module(self):
        class Model(nnx.Module):
            def __init__(self, rngs):
                self.coders = CODERS
                self.params = nnx.Param(CODERS.init(rngs.params()))

            def __call__(self, hidden, view):
                latents = self.coders.encode(self.params, view)
                return hidden, self.coders.decode(self.params, latents, view)

        @nnx.jit
        def train(model, optimizer):
            value, gradients = nnx.value_and_grad(loss_of)(model)
            optimizer.update(model, gradients)
            return value

        model = Model(nnx.Rngs(0))
        optimizer = nnx.Optimizer(model, optax.adam(3e-2), wrt=nnx.Param)
        values = [train(model, optimizer) for _ in range(30)]
        self.assertLess(values[-1], 0.7 * values[0])

    def test_coders_train_inside_an_equinox_module(self):
        class Model(eqx.Module):
            coders: cd.supervision.Coders
            params: dict

            def __call__(self, hidden, view):
                latents = self.coders.encode(self.params, view)
                return hidden, self.coders.decode(self.params, latents, view)

        @eqx.filter_jit
        def train(model):
            value, gradients = eqx.filter_value_and_grad(loss_of)(model)
            return value, eqx.apply_updates(model, jax.tree.map(lambda x: -x / 3, gradients))

        first, model = train(Model(CODERS, CODERS.init(jax.random.key(0))))
        for _ in range(30):
            last, model = train(model)
        self.assertLess(last, 0.7 * first)

    def test_the_generalist_page_resumes_and_is_short(self):
        processors, experiment = pages.python(pages.read("docs/generalist.md"), with_extras=True)
        *definitions, _ = experiment.strip().splitlines()
        self.assertLessEqual(len([line for line in experiment.splitlines()[1:] if line]), 30)
        page = {}
        exec("\n".join([processors, *definitions]), page)
        page["tasks"][1:] = []
        page["suites"] = mock.Mock(run=lambda predict, _: predict)

        def last_state(*stops):
            with contextlib.chdir(temporary.folder(self)):
                for steps in stops:
                    with mock.patch.dict(page, update=mock.Mock(wraps=page["update"])):
                        page["train"](page["AllPairs"], 0, steps)
                        update = page["update"]
            return update.call_count, jax.tree.leaves(update.call_args.args)

        _, whole = last_state(5)
        count, resumed = last_state(3, 5)
        self.assertEqual(count, 2)
        cd.compare_trees(resumed, whole, rtol=0, atol=0)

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
