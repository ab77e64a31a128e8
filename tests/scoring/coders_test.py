import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from tests import models, own_algorithms
from tests.batches import every_kind_test

KEY = jax.random.key(0)
WIDTH = 3
close = functools.partial(cd.compare_trees, rtol=1e-4, atol=1e-4)


def random_params(coders, **widths):
    """Unlike `init`'s, the biases are not zero."""
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(functools.partial(coders.init, **widths), KEY)
    return jax.tree.map(lambda x: rng.normal(size=x.shape).astype(np.float32) / 2, shapes)


def step(coders, params, hidden, view):
    latents = coders.encode(params, view)
    hidden = jnp.tanh(hidden + latents.nodes + latents.graph[:, None])
    return hidden, coders.decode(params, latents._replace(nodes=hidden), view)


def logits_of(coders, params, batch, **options):
    hidden = jnp.zeros((*batch.probe("pos").data.shape[-2:], WIDTH))
    return supervision.unroll(functools.partial(step, coders, params), hidden, batch, **options)[0]


def loss_of(coders, params, batch, **options):
    return sum(supervision.losses(batch, logits_of(coders, params, batch, **options)).values())


@jax.jit
def first_logits(coders, params, batch):
    view = supervision.view(batch)
    return coders.decode(params, coders.encode(params, view), view)


class ByHandTest(absltest.TestCase):
    def test_an_edge_shows_that_its_sender_points_to_its_receiver(self):
        batch = cd.trace("insertion_sort", key=[0.1, 0.2, 0.3])  # pred_h starts as [0, 0, 1].
        coders = supervision.Coders(cd.make("insertion_sort", 3), 1)
        params = jax.tree.map(np.zeros_like, random_params(coders))
        params["pred_h"]["encoder"] = {"weights": np.float32([[2]]), "bias": np.float32([1])}
        latents = coders.encode(params, supervision.view(batch))
        self.assertEqual(latents.edges[0, ..., 0].tolist(), [[3, 1, 1], [3, 1, 1], [1, 3, 1]])
        self.assertEqual(latents.graph.tolist(), [[0]])  # It has no probe on the graph.

    def test_a_nodes_latent_is_the_sum_of_each_probes_own_layer(self):
        coders = supervision.Coders(cd.make("insertion_sort", 3), 1)
        view = supervision.view(cd.trace("insertion_sort", key=[0.1, 0.2, 0.3]))
        params = random_params(coders)
        values = {probe.name: np.asarray(probe.data) for probe in view.probes}
        layers = {name: params[name]["encoder"] for name in ("pos", "key", "i", "j")}
        expected = sum(values[x][..., None] @ y["weights"] + y["bias"] for x, y in layers.items())
        close(coders.encode(params, view).nodes, expected)

    def test_a_pointer_reads_the_edge_from_its_target(self):
        coders = supervision.Coders(cd.make("insertion_sort", 3), 1)
        view = supervision.view(cd.trace("insertion_sort", key=[0.1, 0.2, 0.3]))
        params = jax.tree.map(lambda x: np.full_like(x, x.ndim - 1), random_params(coders))
        nodes = np.float32([0, 1, 5]).reshape(1, 3, 1)
        edges = np.zeros((1, 3, 3, 1), np.float32)
        edges[0, 0, 1] = 10
        logits = coders.decode(params, supervision.Latents(nodes, edges, nodes[:, 0]), view)
        self.assertEqual(logits["pred"][0].tolist(), [[0, 1, 5], [10, 1, 5], [5, 5, 5]])

    def test_weights_are_drawn_as_in_the_benchmark(self):
        params = jax.jit(supervision.Coders(cd.make("bellman_ford", 4), 400).init)(KEY)
        layers = [params["A"]["encoder"], params["d"]["encoder"], params["pi"]["node"]]
        deviations = [np.std(layer["weights"]) / 0.88 for layer in layers]  # It is truncated.
        np.testing.assert_allclose(deviations, [1, 1 / 20, 1 / 20], rtol=0.1)
        self.assertFalse(np.allclose(params["pi"]["node"]["weights"], layers[0]["weights"][0]))
        self.assertFalse(np.any(params["pi"]["node"]["bias"]))


class EveryTaskTest(parameterized.TestCase):
    def assert_trains(self, task, batch):
        coders = supervision.Coders(task, WIDTH)
        loss, slopes = jax.jit(jax.value_and_grad(loss_of, 1))(coders, random_params(coders), batch)
        self.assertBetween(float(loss), 1e-3, 1e5)
        self.assertTrue(all(np.isfinite(x).all() for x in jax.tree.leaves(slopes)))
        for output in batch.outputs:
            self.assertTrue(any(np.any(x) for x in jax.tree.leaves(slopes[output.name])))

    @parameterized.parameters(*cd.algorithm_names())
    @pytest.mark.slow_except("'lcs_length'")
    def test_padding_changes_no_logit(self, name):
        task = models.small_task(name)
        coders = supervision.Coders(task, WIDTH)
        params = random_params(coders)
        batch = task.sample(KEY, 1, max_steps=1, length=np.int32(min(task.length)))
        bare = first_logits(coders, params, cd.unpad(batch, 0))
        for probe, padded in first_logits(coders, params, batch).items():
            close(np.asarray(padded)[tuple(map(slice, bare[probe].shape))], bare[probe])

    @parameterized.parameters("bellman_ford", "dfs", "bridges", "strongly_connected_components")
    @pytest.mark.slow
    def test_a_sparse_task_trains(self, name):
        task = cd.make(name, (4, 5), sparse=True)
        self.assert_trains(task, task.sample(KEY, 2, max_steps=task.max_steps))

    @parameterized.parameters("bfs", "bridges")
    @pytest.mark.slow_except("'bfs'")
    def test_sparse_logits_are_the_dense_ones_on_the_edges(self, name):
        task = cd.make(name, 5, sparse=True)
        batch = task.sample(KEY, 2, max_steps=1)
        coders = supervision.Coders(task, WIDTH, hints=False)
        dense_coders = supervision.Coders(task.replace(sparse=False), WIDTH, hints=False)
        params = random_params(dense_coders)
        (output,) = batch.outputs
        dense = np.asarray(first_logits(dense_coders, params, cd.to_dense(batch))[output.name])
        by_sender = dense.swapaxes(1, 2) if output.type_ == "pointer" else dense
        senders, receivers, listed = (
            np.asarray(batch.probe(x).data) for x in ("senders", "receivers", "edge_mask")
        )
        expected = by_sender[np.arange(2)[:, None], senders, receivers]
        found = np.asarray(first_logits(coders, params, batch)[output.name])
        close(found[listed > 0], expected[listed > 0])

    @pytest.mark.slow
    def test_a_users_algorithm_trains(self):
        class Ending(own_algorithms.Countdown):
            def done(self, problem, state):
                return state == 0

        task = cd.make(own_algorithms.register(self, Ending), 4)
        self.assert_trains(task, task.sample(KEY, 2))

    @pytest.mark.slow
    def test_chunks_train(self):
        task = models.small_task("quicksort")
        self.assert_trains(task, task.next_chunk(task.init_chunks(KEY, 2), 20)[1])

    @pytest.mark.slow
    def test_without_hints_the_batchs_hints_are_not_read(self):
        task = cd.make("bfs", 4)
        coders = supervision.Coders(task, WIDTH, hints=False)
        params = random_params(coders)
        self.assertCountEqual(params, ["pos", "s", "A", "adj", "pi"])
        with_hints, without = (task.sample(KEY, 2, hints=hints) for hints in (True, False))
        close(first_logits(coders, params, with_hints), first_logits(coders, params, without))
        close(
            logits_of(coders, params, with_hints, mode="none"), logits_of(coders, params, without)
        )

    @parameterized.parameters(False, True)
    @pytest.mark.slow
    def test_on_an_explicit_mesh(self, sparse):
        task = cd.make("dijkstra", (4, 5), sparse=sparse)
        coders = supervision.Coders(task, WIDTH)
        params = random_params(coders)
        batch = task.sample(KEY, 4)
        gradient = jax.jit(jax.value_and_grad(loss_of, 1))
        expected = gradient(coders, params, batch)
        mesh = jax.make_mesh((2,), ("data",))
        (split,) = every_kind_test.split(batch, (), mesh)
        with jax.set_mesh(mesh):
            close(gradient(coders, params, split), expected)

    def test_only_a_key_adds_noise_to_a_permutation(self):
        task = cd.make("insertion_sort", 3, permutations=True)
        coders = supervision.Coders(task, WIDTH)
        params = random_params(coders)
        view = supervision.view(task.sample(KEY, 1))

        @jax.jit
        def cycle(view):
            return jnp.exp(coders.decode(params, coders.encode(params, view), view)["pred"])

        close(cycle(view).sum(1), np.ones((1, 3), np.float32))
        self.assertFalse(np.allclose(cycle(view), cycle(view._replace(key=KEY))))


class RefusalsTest(parameterized.TestCase):
    @parameterized.parameters(
        ({"sparse": True}, {}, "is sparse, and the other is dense"),
        ({}, {"hints": False}, r"lacks \['pi_h', 'reach_h'\].*hints=False"),
        ({"reverse_pointers": True}, {}, r"has \['pi_h_reversed'\]"),
    )
    def test_another_tasks_batch(self, changes, options, message):
        coders = supervision.Coders(cd.make("bfs", 5), WIDTH)
        sample = functools.partial(coders.task.replace(**changes).sample, KEY, 1, **options)
        with self.assertRaisesRegex(ValueError, message):
            jax.eval_shape(lambda: first_logits(coders, random_params(coders), sample()))

    @parameterized.parameters(False, True)
    def test_a_probe_with_more_classes(self, hints):
        coders = supervision.Coders(cd.make("lcs_length", 5), WIDTH, hints=hints)

        def widened(probe):
            more = jnp.concatenate([probe.data] * 2, -1) if probe.name == "key" else probe.data
            return cd.DataPoint(probe.name, probe.location, probe.type_, more)

        def logits():
            batch = coders.task.sample(KEY, 1, max_steps=1)
            features = batch.features._replace(inputs=tuple(map(widened, batch.features.inputs)))
            return first_logits(coders, random_params(coders), batch._replace(features=features))

        with self.assertRaisesRegex(ValueError, "10 node features, where .* give 6"):
            jax.eval_shape(logits)

    @parameterized.parameters(
        (False, {"node_width": 7}, r"weights \[7, 3\], where \[3, 3\].*node_width"),
        (True, {}, "no 'encoder' for 'pi_h'"),
    )
    def test_other_parameters(self, sparse, widths, message):
        task = cd.make("bfs", 5)
        params = random_params(supervision.Coders(task.replace(sparse=sparse), WIDTH), **widths)
        coders = supervision.Coders(task, WIDTH)
        with self.assertRaisesRegex(ValueError, message):
            jax.eval_shape(lambda: first_logits(coders, params, task.sample(KEY, 1)))

    def test_parameters_over_the_memory_limit(self):
        coders = supervision.Coders(cd.make("bfs", 5), 10**5)
        with self.assertRaisesRegex(ValueError, "width 100000 needs .* Use smaller widths"):
            jax.eval_shape(coders.init, KEY)


if __name__ == "__main__":
    absltest.main()
