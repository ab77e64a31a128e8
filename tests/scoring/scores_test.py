import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import Type, supervision
from tests.batches.sparse_layouts_test import BATCH as EDGE_LIST

KEY = np.array([0, 2], np.uint32)
TASKS = {
    "masks and classes": cd.make("bridges", (3, 5), sparse=True, p=0.7),
    "edge pointers": cd.make("optimal_bst", (2, 4)),
    "cycles": cd.make("insertion_sort", (3, 5), permutations=True),
    "masked classes": cd.make("lcs_length", 5),
}
each_task = parameterized.named_parameters(TASKS.items())


def noise(batch, seed=0):
    rng = np.random.default_rng(seed)
    return {
        k: rng.normal(size=x).astype(np.float32) for k, x in supervision.logit_shapes(batch).items()
    }


def half_right(batch, seed=0):
    """The truth for the first two samples, and noise for the others."""
    guesses = jax.tree.map(np.array, supervision.predictions(batch, noise(batch, seed)))
    for probes, lanes in ((batch.outputs, np.s_[:2]), (batch.features.hints, np.s_[:, :2])):
        for probe in probes:
            guesses[probe.name][lanes] = np.maximum(probe.data, 0)[lanes]
    return guesses


def masks(batch):
    return {p.name: p.data for p in batch.features.inputs if p.name in ("node_mask", "edge_mask")}


def without_hints(batch):
    return batch._replace(features=batch.features._replace(hints=()))


class ScoresTest(parameterized.TestCase):
    def test_it_prints_its_result_or_else_its_probes(self):
        batch = cd.trace("bfs", A=[[0, 1], [1, 0]], s=0)
        scores = cd.Scores.of(without_hints(batch), {"pi": np.array([[0, 1]])})
        self.assertEqual(repr(scores), "Scores(samples=1, pi=0.5000, score=0.5000, exact=0.0000)")
        printed = []
        shapes = jax.eval_shape(lambda traced: printed.append(repr(traced)) or traced, scores)
        stacked = jax.tree.map(lambda counts: np.stack([counts, counts]), scores)
        self.assertEqual({*printed, repr(shapes), repr(stacked)}, {"Scores(pi=...)"})

    @each_task
    @pytest.mark.slow
    def test_a_sum_equals_evaluate_on_the_joined_batches(self, task):
        batches = [task.sample(KEY + seed, 6) for seed in range(2)]
        guesses = [half_right(batch, seed) for seed, batch in enumerate(batches)]
        result = sum(map(cd.Scores.of, batches, guesses)).result()
        whole = cd.concatenate(batches)
        _, hints, lengths = whole.features
        joined = {
            k: np.concatenate([x[k] for x in guesses], int(task.spec[k][0] == "hint"))
            for k in guesses[0]
        }
        steps = [{p.name: joined[p.name][t] for p in hints} for t in range(1, task.max_steps)]
        expected = cd.evaluate(whole, joined) | cd.evaluate_hints(
            hints, lengths, steps, **masks(whole)
        )
        self.assertBetween(result.pop("exact"), 4 / 12, 0.99)
        cd.compare_trees(result, {k: float(x) for k, x in expected.items() if "along" not in k})

    @pytest.mark.slow
    def test_chunks_and_devices(self):
        task = cd.make("bfs", (3, 5))
        batch = task.sample(KEY, 8)
        guesses = half_right(batch)
        expected = cd.Scores.of(batch, guesses, algorithm=task).result()

        def as_guesses(probes):
            return tuple(cd.DataPoint(p.name, p.location, p.type_, guesses[p.name]) for p in probes)

        twin = cd.Feedback(
            batch.features._replace(hints=as_guesses(batch.features.hints)),
            as_guesses(batch.outputs),
        )
        mesh, lanes = jax.make_mesh((2,), ("data",)), jax.P(None, "data")

        @jax.jit
        @functools.partial(jax.shard_map, mesh=mesh, in_specs=lanes, out_specs=jax.P())
        def scores(chunk, guessed):
            predictions = {name: guessed.probe(name) for name in guesses}
            return jax.lax.psum(cd.Scores.of(chunk, predictions, algorithm=task), "data")

        chunks = (
            jax.device_put(list(cd.chunkify([x], 2)), jax.NamedSharding(mesh, lanes))
            for x in (batch, twin)
        )
        result = sum(map(scores, *chunks)).result()
        for name in ("pi", "score", "exact", "valid"):
            self.assertAlmostEqual(result[name], expected[name], 6)
        live = (
            np.asarray(batch.features.live_rows)[1:, :, None]
            & (masks(batch)["node_mask"] > 0)[None]
        )
        self.assertAlmostEqual(
            result["pi_h"], (guesses["pi_h"] == batch.probe("pi_h").data)[1:][live].mean(), 6
        )

    def test_exact_valid_and_per_graph(self):
        batch = cd.trace(
            "fast_mis",
            A=[[0, 1, 0], [1, 0, 1], [0, 1, 0]],
            randomness=[[[0, 0], [1, 1], [2, 2]]] * 3,
        )
        scores = cd.Scores.of(
            batch, {"inmis": [[1, 0, 1], [0, 1, 0], [1, 0, 0]]}, algorithm="fast_mis"
        )
        cd.compare_trees(
            scores.result(), {"inmis": 0.6, "score": 0.6, "exact": 1 / 3, "valid": 2 / 3}
        )
        expected = {"node_accuracy": 5 / 9, "node_f1": 5 / 9, "graph_accuracy": 1 / 3}
        cd.compare_trees(scores.per_graph(), {"inmis": expected | {"graph_f1": 0.5}})
        with self.assertRaisesRegex(ValueError, "count different things"):
            scores + cd.Scores.of(batch, {"inmis": batch.outputs[0]})

    def test_a_scalar_is_right_for_salsa_if_it_rounds_to_the_truth(self):
        batch = cd.trace("eccentricity", A=[[0, 1], [1, 0]], s=[0, 1])
        scores = cd.Scores.of(batch, {"eccentricity": [1.4, 1.6]})
        self.assertEqual(
            (scores.per_graph()["eccentricity"]["graph_accuracy"], scores.result()["exact"]),
            (0.5, 0),
        )


class SupervisionTest(parameterized.TestCase):
    @each_task
    @pytest.mark.slow
    def test_padding_and_dead_rows_change_no_loss_and_get_no_gradient(self, task):
        batch = task.sample(KEY, 1, length=task.length[0] if "node_mask" in task.spec else None)
        alone, logits = cd.unpad(batch, 0), noise(batch)
        cut = {
            k: logits[k][tuple(map(slice, x))] for k, x in supervision.logit_shapes(alone).items()
        }
        cd.compare_trees(supervision.losses(batch, logits), supervision.losses(alone, cut))
        gradients = jax.grad(lambda x: sum(supervision.losses(batch, x).values()))(logits)
        for name, gradient in jax.tree.map(np.array, gradients).items():
            self.assertTrue(np.isfinite(gradient).all())
            gradient[tuple(map(slice, cut[name].shape))] = 0
            self.assertFalse(gradient.any(), name)

    @pytest.mark.slow
    def test_a_sparse_pointer_is_the_dense_one_among_neighbours(self):
        batch = TASKS["masks and classes"].sample(KEY, 6)
        logits, dense = noise(batch)["pi_h"], cd.to_dense(batch)
        lane, edge = np.nonzero(masks(batch)["edge_mask"])
        tails, heads = (
            np.asarray(batch.probe(x).data)[lane, edge] for x in ("senders", "receivers")
        )
        matrices = np.full(supervision.logit_shapes(dense)["pi_h"], -1e4, np.float32)
        matrices[:, lane, heads, tails] = logits[:, lane, edge]
        for function in (supervision.losses, supervision.predictions):
            cd.compare_trees(function(batch, {"pi_h": logits}), function(dense, {"pi_h": matrices}))

    def test_nan_and_half_precision_on_edges(self):
        """Node 0 chooses between the first and third edges, and node 1 has the other two."""
        logits = jnp.array([[1, 0, 0, 0, jnp.nan], [0, 1, 0, jnp.nan, 0]], jnp.bfloat16)
        first = jax.tree.map(lambda x: x[:1], without_hints(EDGE_LIST))
        loss, gradient = jax.value_and_grad(lambda x: supervision.losses(first, {"pi": x})["pi"])(
            logits[:1]
        )
        self.assertAlmostEqual(loss, (np.log(1 + 1 / np.e) + np.log(2)) / 2, 6)
        self.assertEqual(np.sign(np.float32(gradient)).tolist(), [[-1, -1, 1, 1, 0]])
        self.assertTrue(np.isnan(supervision.losses(first, {"pi": logits[1:]})["pi"]))
        chosen = supervision.predictions(EDGE_LIST, {"pi": logits})["pi"]
        self.assertEqual(chosen.tolist(), [[0, 0, 0], [0, -1, 1]])
        overflowed = jnp.full_like(logits, jnp.inf)
        chosen = supervision.predictions(EDGE_LIST, {"pi": overflowed})["pi"]
        self.assertEqual(chosen[0].tolist(), [-1, -1, 0])

    @pytest.mark.slow
    def test_a_confident_right_pointer_has_no_gradient(self):
        batch = cd.trace("bfs", A=[[0, 1], [1, 0]], s=0, sparse=True)
        gradient = jax.grad(lambda x: supervision.losses(batch, {"pi": x})["pi"])
        self.assertEqual(gradient(jnp.array([[200.0, 200, 0, 0]])).tolist(), [[0, 0, 0, 0]])

    @pytest.mark.slow
    def test_a_pointer_off_the_edges_has_an_infinite_loss(self):
        batch = cd.trace("topological_sort", A=np.zeros((2, 2)), sparse=True)
        losses = (
            supervision.losses(batch, {"topo": jnp.zeros(x)})["topo"] for x in ((1, 2), (1, 2, 2))
        )
        cd.compare_trees(np.array(list(losses)), np.array([np.inf, np.log(2)], np.float32))

    def test_sinkhorn(self):
        logits = np.random.default_rng(0).normal(size=(2, 4, 4)) / 20
        logits[1, 3] = logits[1, :, 3] = np.nan
        with jax.transfer_guard("disallow"):
            real = np.array([[1, 1, 1, 1], [1, 1, 1, 0]])
            shares = np.exp(jax.device_get(supervision.sinkhorn(np.float16(logits), real)))
        np.testing.assert_allclose([shares.sum(-1), shares.sum(-2)], 1, atol=1e-2)
        self.assertEqual(shares.diagonal(0, 1, 2).tolist(), [[0, 0, 0, 0], [0, 0, 0, 1]])

    @parameterized.product(masked=[-1e9, -3e38, -np.inf], place=[np.s_[1], np.s_[:, 1]])
    def test_sinkhorn_keeps_what_is_wholly_masked_off_the_diagonal(self, masked, place):
        logits = np.zeros((3, 3), np.float32)
        logits[place] = masked
        shares = np.exp(supervision.sinkhorn(logits))
        np.testing.assert_allclose(shares, (1 - np.eye(3)) / 2, atol=1e-3)

    def test_sinkhorn_keeps_a_dead_rows_garbage_from_the_gradient(self):
        logits = np.float32([0, np.nan, np.inf, 3e38])[:, None, None] * np.ones((3, 3), np.float32)
        gradient = jax.jit(jax.grad(lambda x: supervision.sinkhorn(x)[0, 0, 1]))(logits)
        self.assertEqual(np.any(np.asarray(gradient), (1, 2)).tolist(), [True, False, False, False])

    @parameterized.parameters(False, True)
    def test_features(self, sparse):
        batch = cd.pad(cd.trace("dijkstra", A=[[0, 2], [0, 0]], s=0, sparse=sparse), 3)
        nodes, edges, graphs = supervision.features(batch)
        self.assertEqual((nodes.tolist(), graphs.shape), ([[[0, 1], [0.5, 0], [0, 0]]], (1, 0)))
        marks = supervision.features(batch, batch.outputs)[1]
        edges = np.concatenate([edges, marks], -1)[0]
        listed = edges if sparse else edges[[0, 0, 1], [0, 1, 1]]
        self.assertEqual(listed.tolist(), [[0, 1, 1], [2, 1, 1], [0, 1, 0]])
        self.assertEqual(listed.sum(), edges.sum())

    def test_the_features_of_other_pointers(self):
        batch = cd.trace("parallel_search", key=[1, 3], target=2)
        self.assertEqual(supervision.features(batch, batch.outputs)[0].tolist(), [[[0], [1], [0]]])
        table = cd.DataPoint(
            "x", cd.Location.EDGE, Type.POINTER, np.array([[[1, 1, 1], [0, 0, 2], [0, 0, 0]]])
        )
        shares = 3 * supervision.features(batch, [table])[1][0]
        np.testing.assert_allclose(shares[..., 0], [[0, 3, 0], [2, 0, 1], [3, 0, 0]])
        np.testing.assert_allclose(shares[..., 1], [[2, 1, 0], [2, 1, 0], [1, 1, 1]])

    def test_an_unknown_name_is_refused(self):
        with self.assertRaisesRegex(ValueError, "Did you mean 'pi'"):
            supervision.losses(cd.trace("bfs", A=[[0]], s=0), {"pii": np.zeros((1, 1, 1))})


if __name__ == "__main__":
    absltest.main()
