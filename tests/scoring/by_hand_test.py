"""Losses and scores of one small batch with every type of probe, worked out by hand.

It has two samples, of 3 and 2 nodes. Every test keeps its shapes, so they share their programs.
"""

from unittest import mock

import jax
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from clrs_data._scoring import scores_by_sample
from clrs_data.samplers.algorithms import registry

nan, ln = np.nan, np.log
OUTPUTS = {
    "scalar": ("node", "scalar", [[1, 2, 3], [0.5, 1.5, 0]]),
    "mask": ("node", "mask", [[1, 0, -1], [1, 1, 0]]),
    "one": ("node", "mask_one", [[0, 0, 1], [1, 0, 0]]),
    "kind": ("node", "categorical", [[[1, 0], [0, 1], [-1, 0]], [[1, 0], [1, 0], [0, 0]]]),
    "parent": ("node", "pointer", [[0, 0, 1], [0, 0, 0]]),
    "order": (
        "node",
        "permutation_pointer",
        [np.eye(3)[[2, 0, 1]], [[0, 1, 0], [1, 0, 0], [0] * 3]],
    ),
    "order_mask": ("node", "mask_one", [[1, 0, 0], [1, 0, 0]]),
}
HINT = [[[0, 1, 2], [0, 1, 0]], [[0, 0, 2], [0, 0, 0]], [[0, 0, 1], [0, 0, 0]]]


def probe(name, location, type_, data):
    return cd.DataPoint(name, location, type_, np.array(data, cd.specs.dtype_of(type_)))


BATCH = cd.Feedback(
    cd.Features(
        (probe("node_mask", "node", "mask", [[1, 1, 1], [1, 1, 0]]),),
        (probe("parent_h", "node", "pointer", HINT),),
        np.array([3, 2], np.int32),
    ),
    tuple(probe(name, *rest) for name, rest in OUTPUTS.items()),
)


def voided(output):
    """The second sample's values as a stopped run leaves them."""
    data = output.data.copy()
    data[1] = -1 if output.type_ == "pointer" else nan
    return probe(output.name, output.location, output.type_, data)


STOPPED = BATCH._replace(outputs=tuple(map(voided, BATCH.outputs)))
SCORED = [name for name in OUTPUTS if name != "order_mask"]
# Where logits do not count: on padding, masked entries, the first row and dead rows.
IDLE = {
    "scalar": [np.s_[1, 2]],
    "mask": [np.s_[1, 2], np.s_[0, 2]],
    "one": [np.s_[1, 2]],
    "kind": [np.s_[1, 2], np.s_[0, 2]],
    "parent": [np.s_[1, 2], np.s_[1, :, 2]],
    "order": [np.s_[1, 2], np.s_[1, :, 2]],
    "order_mask": [np.s_[1, 2]],
    "parent_h": [np.s_[0], np.s_[2, 1], np.s_[:, 1, 2], np.s_[:, 1, :, 2]],
}
gradients = jax.jit(jax.grad(lambda x: sum(supervision.losses(BATCH, x).values())))


def truth(**changed):
    probes = (*BATCH.outputs, *BATCH.features.hints)
    return {p.name: np.array(changed.get(p.name, abs(p.data)), p.data.dtype) for p in probes}


def logits(dtype=np.float32, **changed):
    """Zeros, but for these."""
    shapes = supervision.logit_shapes(BATCH)
    return {k: np.array(np.broadcast_to(changed.get(k, 0), x), dtype) for k, x in shapes.items()}


def perfect():
    pointers = {name: 60 * np.eye(3)[truth()[name]] for name in ("parent", "parent_h")}
    others = {name: 60 * x - 30 for name, x in truth().items() if name != "scalar"}
    return logits(scalar=truth()["scalar"], **others | pointers)


def losses(given):
    return {name: float(x) for name, x in supervision.losses(BATCH, given).items()}


class LossesTest(parameterized.TestCase):
    def test_zero_logits(self):
        expected = {
            "scalar": (1 + 4 + 9 + 0.25 + 2.25) / 5,
            "mask": ln(2),
            "kind": ln(2),
            **dict.fromkeys(("one", "order_mask"), (ln(3) + ln(2)) / 2),
            **dict.fromkeys(("parent", "order"), (3 * ln(3) + 2 * ln(2)) / 5),
            "parent_h": (6 * ln(3) + 2 * ln(2)) / 8,
        }
        cd.compare_trees(losses(logits()), {name: float(x) for name, x in expected.items()})

    @parameterized.parameters(
        ("scalar", 1, (0 + 1 + 4 + 0.25 + 0.25) / 5),
        ("mask", ln(3), (3 * ln(4 / 3) + ln(4)) / 4),  # Each is true with probability 3/4.
        ("kind", [ln(3), 0], (3 * ln(4 / 3) + ln(4)) / 4),
        ("one", [ln(2), 0, 0], (ln(4) + ln(3 / 2)) / 2),
        ("parent", [ln(2), 0, 0], (2 * ln(2) + ln(4) + 2 * ln(3 / 2)) / 5),
        ("parent", [0, 0, -np.inf], ln(2)),
        ("order", 100, (3 * ln(3) + 2 * ln(2)) / 5),
    )
    def test_other_logits(self, name, values, expected):
        self.assertAlmostEqual(losses(logits(**{name: values}))[name], expected, 5)

    @parameterized.parameters(False, True)
    def test_a_permutations_log_probabilities_keep_their_loss(self, by_column):
        shares = np.array([[[2, 1, 1], [2, 1, 1], [1, 2, 1]], [[3, 1, 9], [3, 1, 9], [9] * 3]]) / 4
        given = logits(order=ln(shares.mT if by_column else shares))
        expected = 6 * ln(2) if by_column else 4 * ln(2)
        self.assertAlmostEqual(losses(given)["order"], (expected + ln(4) + ln(4 / 3)) / 5, 5)

    def test_nothing_beats_the_truth(self):
        np.testing.assert_allclose(list(losses(perfect()).values()), 0, atol=1e-6)
        rng = np.random.default_rng(0)
        for _ in range(20):
            given = {k: 9 * rng.random(x.shape, np.float32) for k, x in logits().items()}
            self.assertGreater(min(losses(given).values()), 0)

    @parameterized.parameters(nan, np.inf, -np.inf)
    def test_what_does_not_count_reaches_no_loss_and_no_gradient(self, garbage):
        spoiled = logits()
        for name, places in IDLE.items():
            for place in places:
                spoiled[name][place] = garbage
        self.assertEqual(losses(spoiled), losses(logits()))
        cd.compare_trees(gradients(spoiled), gradients(logits()), rtol=0, atol=0)
        for name, gradient in gradients(spoiled).items():
            np.testing.assert_array_equal(gradient != 0, spoiled[name] == 0, name)

    @parameterized.parameters(*IDLE)
    def test_one_nan_that_counts_is_a_nan_loss_and_a_wrong_prediction(self, name):
        given = perfect()
        place = (1, 0, 0, 0) if name == "parent_h" else (0,) * given[name].ndim
        given[name][place] = nan
        self.assertEqual([k for k, x in losses(given).items() if np.isnan(x)], [name])
        predictions = supervision.predictions(BATCH, given)
        result, scored = cd.Scores.of(BATCH, predictions).result(), name.removesuffix("_mask")
        expected = {"scalar": nan, "mask": 4 / 5, "one": 1 / 2, "kind": 3 / 4, "parent": 4 / 5}
        expected |= {"order": 4 / 5, "order_mask": 2 / 5, "parent_h": (2 * 4 / 5 + 1) / 3}
        np.testing.assert_allclose(result[scored], expected[name])
        self.assertEqual(result["exact"], 1 if name == "parent_h" else 0.5)
        if name != "parent_h":
            np.testing.assert_allclose(cd.evaluate(BATCH, predictions)[scored], expected[name])

    def test_a_stopped_sample_makes_every_loss_nan_and_gives_no_gradient(self):
        self.assertTrue(np.isnan(list(supervision.losses(STOPPED, logits()).values())).all())
        slopes = jax.jit(jax.grad(lambda x: sum(supervision.losses(STOPPED, x).values())))(logits())
        for name, slope in jax.device_get(slopes).items():
            first, second = slope.swapaxes(0, 1) if name == "parent_h" else slope
            self.assertTrue(np.isfinite(first).all() and first.any() and not second.any(), name)

    def test_logits_that_overflowed_choose_nothing(self):
        given = logits(parent=[np.inf, np.inf, 0], one=[0, np.inf, 0], kind=np.inf)
        chosen = jax.device_get(supervision.predictions(BATCH, given))
        self.assertEqual(chosen["parent"].tolist(), [[-1, -1, -1], [-1, -1, 0]])
        self.assertEqual(chosen["one"].tolist(), [[0, 1, 0]] * 2)
        self.assertTrue(np.isnan(chosen["kind"][0]).all())

    @parameterized.parameters(np.float16, jax.numpy.bfloat16)
    def test_half_precision_is_computed_in_float32(self, dtype):
        given = {"scalar": 512, "mask": 3, "parent": [2, 0, 1], "order": [3, 0, 1], "one": -2}
        self.assertEqual(losses(logits(dtype, **given)), losses(logits(**given)))


class ScoresTest(parameterized.TestCase):
    def scores(self, **changed):
        """`evaluate` must agree."""
        scores = cd.Scores.of(BATCH, truth(**changed))
        evaluated = cd.evaluate(BATCH, truth(**changed))
        for name in SCORED:
            np.testing.assert_allclose(scores.result()[name], evaluated[name], 1e-6, err_msg=name)
        return scores

    def test_the_truth_is_perfect(self):
        scores = self.scores()
        ones = dict.fromkeys([*SCORED, "parent_h", "exact"], 1)
        self.assertEqual(scores.result(), ones | {"scalar": 0, "score": 1})
        self.assertEqual(cd.evaluate(BATCH, truth())["score"], 5 / 6)  # As in dm-clrs.
        for own in scores.per_graph().values():
            self.assertEqual((own.pop("mse", 0), set(own.values())), (0, {1}))

    @parameterized.parameters(
        ("scalar", [[1, 2, 5], [0.5, 1.5, 9]], 4 / 5),
        ("mask", [[1, 0.9, 0], [1, 1, 1]], 6 / 7),
        ("mask", [[0.1, 0, 1], [1, 1, 1]], 4 / 5),
        ("mask", [[1, nan, nan], [1, 1, nan]], 6 / 7),
        ("one", [[0, 2, 1], [1, 0, 9]], 1 / 2),
        ("one", [[0, 0, 1], [0, 0, 0]], 1),  # The benchmark gives a tie to its first node.
        ("one", [[0, 0, 1], [nan, 0, 0]], 1 / 2),
        ("kind", [[[0, 1], [0, 1], [0, 1]], [[1, 0], [1, 0], [0, 1]]], 3 / 4),
        ("parent", [[0, 0, 1], [0, 2, 2]], 4 / 5),
        ("order_mask", [[0, 1, 0], [1, 0, 1]], 3 / 5),
    )
    def test_one_wrong_output_spoils_its_sample(self, name, values, expected):
        result = self.scores(**{name: values}).result()
        self.assertAlmostEqual(result[name.removesuffix("_mask")], expected)
        self.assertEqual(result["exact"], 0.5)

    @parameterized.parameters((1, 1 / 2), (3, 1 / 10), (np.inf, 0))
    def test_a_larger_error_in_a_scalar_lowers_the_score(self, error, share):
        guesses = truth(scalar=truth()["scalar"] + error)
        scores, each = scores_by_sample(BATCH, guesses)
        self.assertAlmostEqual(scores.result()["score"], (5 + share) / 6)
        sums = jax.tree.map(np.sum, jax.device_get((each.above, each.below)))
        self.assertAlmostEqual(each.score(*sums), (5 + share) / 6)

    def test_nothing_equals_the_outputs_of_a_stopped_run(self):
        void = {p.name: p.data for p in STOPPED.outputs}
        for guesses in (truth(), truth(**void), {k: 0 * x for k, x in truth().items()}):
            scores, each = scores_by_sample(STOPPED, guesses, keep=np.array([False, True]))
            self.assertFalse(each.exact[1])
            self.assertEqual({scores.result()[name] for name in SCORED[1:]}, {0})

    @parameterized.parameters(
        lambda given: given,
        lambda given: [{"parent_h": row} for row in given["parent_h"]],
        lambda given: [{"parent_h": row} for row in given["parent_h"][1:]],
    )
    def test_evaluate_hints_reads_each_form_of_predictions(self, form):
        guess = [[[9] * 3] * 2, [[0, 0, 0], [0, 1, 9]], [[0, 0, 0], [9] * 3]]
        real = BATCH.probe("node_mask")
        for given, expected in ((truth(), [1, 1]), (truth(parent_h=guess), [3 / 5, 2 / 3])):
            for scores in (
                cd.evaluate_hints(BATCH, form(given)),
                cd.evaluate_hints(*BATCH.features[1:], form(given), node_mask=real),
            ):
                np.testing.assert_allclose(scores["parent_h_along_time"], expected)
                self.assertAlmostEqual(scores["parent_h"], np.dot(expected, [2, 1]) / 3)

    def test_rows_that_were_cut_do_not_lower_the_score_of_hints(self):
        hints = jax.tree.map(lambda x: x[:2], BATCH.features.hints)
        cut = BATCH._replace(features=BATCH.features._replace(hints=hints))
        self.assertEqual(cd.evaluate_hints(cut, {"parent_h": HINT[:2]})["parent_h"], 1)

    @parameterized.parameters(cd.evaluate, cd.Scores.of)
    def test_logits_in_place_of_predictions_get_the_remedy(self, score):
        with self.assertRaisesRegex(ValueError, "pass them through supervision.predictions"):
            score(BATCH, logits())

    def test_a_probe_converts_to_its_data(self):
        self.assertEqual(np.asarray(BATCH.probe("parent_h")).tolist(), HINT)
        self.assertEqual(np.asarray(BATCH.probe("parent"), float).dtype, float)

    def test_an_undecided_mask_is_false_except_in_dm_clrss_function(self):
        undecided = truth(mask=np.full((2, 3), 0.5))
        self.assertEqual(cd.Scores.of(BATCH, undecided).result()["mask"], 0)
        self.assertEqual(cd.evaluate(BATCH, undecided)["mask"], 1)

    def test_a_list_that_may_start_on_either_row_is_refused(self):
        with self.assertRaisesRegex(ValueError, "could be row 0 or row 1"):
            cd.evaluate_hints(BATCH, [{"parent_h": HINT[0]}])

    def test_masks_of_nan_score_nothing(self):
        self.assertEqual(self.scores(mask=np.full((2, 3), nan)).result()["mask"], 0)

    def test_hints_are_weighted_by_the_trajectories_still_running(self):
        guess = [[[9] * 3] * 2, [[0, 0, 0], [0, 1, 9]], [[0, 0, 0], [9] * 3]]
        result = self.scores(parent_h=guess).result()
        self.assertAlmostEqual(result["parent_h"], (2 * 3 / 5 + 2 / 3) / 3)

    def test_per_graph(self):
        scores = self.scores(scalar=[[1.25, 2, 3], [0.5, 2, 0]], mask=[[1, 0, 0], [1, 0, 0]])
        half = {"graph_accuracy": 1 / 2, "graph_f1": 2 / 3, "node_accuracy": 3 / 4}
        cd.compare_trees(scores.per_graph()["scalar"], half | {"mse": (1 / 48 + 1 / 8) / 2})
        cd.compare_trees(scores.per_graph()["mask"], half | {"node_f1": (1 + 2 / 3) / 2})
        self.assertEqual(scores.result()["exact"], 0)

    def test_a_large_scalar_lends_a_small_one_no_tolerance(self):
        wide = cd.Feedback(
            BATCH.features,
            (probe("scalar", "node", "scalar", [[1e6, 5, 0]] * 2), *BATCH.outputs[1:]),
        )
        guesses = truth(scalar=[[1e6 + 5, 5.00002, 2e-5], [1e6, 0, 0]])
        self.assertEqual(scores_by_sample(wide, guesses)[1].exact.tolist(), [True, False])

    def test_fillers_are_discounted(self):
        guesses = truth(parent=[[0, 0, 0], [0, 0, 0]], parent_h=np.zeros((3, 2, 3)))
        scores, each = scores_by_sample(BATCH, guesses, keep=np.array([False, True]))
        self.assertEqual([scores.result()[x] for x in ("parent", "parent_h", "exact")], [1, 1, 1])
        self.assertEqual([x["parent"].tolist() for x in (each.above, each.below)], [[2, 2], [3, 2]])

    def test_sums_do_not_drift(self):
        one = self.scores(parent=[[0, 0, 1], [0, 2, 2]], scalar=[[1.1, 2, 3], [0.5, 1.5, 0]])
        total, copies = one, 1
        for _ in range(40):
            total, copies = jax.tree.map(np.add, total, total) + one, 2 * copies + 1
        self.assertEqual(total._outputs["parent"].below.value(), 5 * copies)
        for _ in range(200):  # Each is far too small to change a float32.
            total += one
        self.assertEqual(total._outputs["parent"].above.value(), 4 * (copies + 200))
        cd.compare_trees(total.result(), one.result(), rtol=1e-11, atol=0)
        cd.compare_trees(total.per_graph(), one.per_graph(), rtol=1e-11, atol=0)

    def test_a_mean_over_devices_keeps_the_scores(self):
        one = self.scores(parent=[[0, 0, 1], [0, 2, 2]])
        self.assertEqual(jax.tree.map(lambda x: np.asarray(x) / 8, one).result(), one.result())


class Lenient(type(registry.lookup("dfs"))):
    def accepts(self, inputs, answer, truth):
        return True


class ValidityTest(parameterized.TestCase):
    def test_no_answer_to_a_stopped_run_is_valid(self):
        batch = cd.trace("dfs", A=np.ones((3, 3)))
        stopped = batch._replace(outputs=(probe("pi", "node", "pointer", [[-1] * 3]),))
        with mock.patch.object(registry, "lookup", return_value=Lenient()):
            self.assertFalse(cd.is_valid("dfs", stopped, {"pi": [[1, 1, 0]]})[0])

    @parameterized.parameters(
        ([1, 1, 0], True),
        ([0, 0, 9], True),
        ([0, 2, 2], False),  # Node 2 is padding.
        ([0, -1, 0], False),
        ([0, nan, 0], False),
        ([0, np.inf, 0], False),
        ([0, 0.5, 0], False),
        ([0, 2**32, 0], False),
        ([0, -(2**32), 0], False),
        ([0, 1 + 1e-12, 0], False),
    )
    def test_a_pointer_names_a_real_node_whatever_the_algorithm_accepts(self, pi, valid):
        inputs = {"pos": [0, 0.5], "A": [[0, 1], [1, 0]], "adj": np.ones((2, 2))}
        given = tuple(probe(name, *cd.SPECS["dfs"][name][1:], [x]) for name, x in inputs.items())
        outputs = (probe("pi", "node", "pointer", [[0, 0]]),)
        batch = cd.pad(cd.Feedback(cd.Features(given, (), np.ones(1, np.int32)), outputs), 3)
        with mock.patch.object(registry, "lookup", return_value=Lenient()):
            self.assertEqual(cd.is_valid("dfs", batch, {"pi": np.array([pi])}).tolist(), [valid])

    @parameterized.parameters((jax.numpy.bfloat16, 257), (np.float16, 2049), (np.int8, 128))
    def test_a_dtype_that_merges_nodes_is_refused(self, dtype, most):
        def batch(n):
            outputs = (probe("pi", "node", "pointer", [range(n)]),)
            return cd.Feedback(cd.Features((), (), np.ones(1, np.int32)), outputs)

        self.assertEqual(
            cd.evaluate(batch(most), {"pi": np.arange(most)[None].astype(dtype)})["pi"], 1
        )
        for function in (cd.evaluate, cd.Scores.of, lambda *given: cd.is_valid("dfs", *given)):
            with self.assertRaisesRegex(ValueError, f"only up to {most - 1},.* as int32"):
                function(batch(most + 1), {"pi": np.zeros((1, most + 1), dtype)})


if __name__ == "__main__":
    absltest.main()
