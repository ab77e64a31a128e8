"""Splits, and a model's run over them."""

import contextlib
import dataclasses
import io
import json
import operator
import socket

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from scipy import stats

import clrs_data as cd
from clrs_data import suites
from clrs_data._scoring import BySample
from clrs_data.suites._intervals import Spread
from tests import child, own_algorithms, temporary

TASK = cd.make("bfs", 5)
(SPLIT,) = suites.sweep(TASK, num_samples=10, seed=3, length=[5]).values()


def first_neighbours(task, batch):
    return {"pi": jnp.argmax(batch.probe("adj").data, -1)}


def zeros(task, batch):
    return {probe.name: probe.data for probe in batch.outputs}


class SplitTest(parameterized.TestCase):
    def test_a_sweep_has_each_combination(self):
        suite = suites.sweep(
            "bfs(4, p=0.2)",
            7,
            1,
            name=["dfs"],
            length=range(4, 6),
            graph={"a": "erdos_renyi", "b": "tree"},
        )
        self.assertEqual(
            {label: split.task for label, split in suite.items()},
            {f"name=dfs,length={n},graph=a": cd.make("dfs", n, p=0.2) for n in (4, 5)}
            | {f"name=dfs,length={n},graph=b": cd.make("dfs", n, graph="tree") for n in (4, 5)},
        )
        self.assertEqual({(x.num_samples, x.seed) for x in suite.values()}, {(7, 1)})

    @parameterized.parameters(
        ({"length": [16, 3], "graph": ["regular"]}, "no split 'length=3,graph=regular'.*too small"),
        ({"lenght": [4]}, "Did you mean 'length'"),
        ({"graph": "tree"}, r"graph=\['tree'\]"),
        ({"length": []}, "from 1 to 4096"),
        ({"length": range(1, 10**12)}, "from 1 to 4096"),
        ({"length": [4, 4]}, "Two splits"),
        ({"length": {4: 3, 8: 1}}, "length=3 would be reported as 4"),
        ({"length": {"4": 3, "8": 1}}, "length=3 would be reported as 4"),
        *(
            ({"p": {label: 0.5}}, "p=0.5 would be reported as")
            for label in (1e16, "1e16", "1E3", "+5", "1_000", "inf", "nan", " 1.", "true")
        ),
        ({"p": {"0.5": "1e-3"}}, "p=0.001 would be reported as 0.5"),
        ({"graph": {"tree": "grid"}}, "graph=grid would be reported as tree"),
        ({"graph": {"erdos_renyi": "grid"}}, "would be reported as erdos_renyi"),
        ({"name": {"bfs": "dfs"}}, "name=dfs would be reported as bfs"),
        ({"random_pos": {True: False}}, "would be reported as True"),
        ({"p": {"Uniform": [0.1, 0.2]}}, "must list the values"),
        ({"random_pos": ["false"]}, "True or False"),
        ({"num_samples": 0}, "at least 1"),
    )
    def test_what_does_not_exist_is_refused(self, choices, message):
        self.assertRaisesRegex((TypeError, ValueError), message, suites.sweep, TASK, **choices)

    def test_choices_are_read_as_a_configs_values(self):
        written = suites.sweep(TASK, length={"range": [4, 7]}, p=["1e-3", {"Uniform": [0.1, 0.2]}])
        uniform = cd.distributions.Uniform(0.1, 0.2)
        self.assertEqual(written, suites.sweep(TASK, length=[4, 5, 6], p=[0.001, uniform]))
        (split,) = suites.sweep(TASK, length=[[[4, 3], [8, 1]]]).values()
        self.assertEqual(split.task, cd.make("bfs", {4: 3, 8: 1}))

    def test_a_label_may_be_its_own_value_or_a_word(self):
        suite = suites.sweep(TASK, p={"5E-1": 0.5, "low": 0.1})
        self.assertEqual(list(suite), ["p=5E-1", "p=low"])

    def test_a_new_name_decides_whether_a_family_is_taken(self):
        (split,) = suites.sweep("quicksort(8)", name=["bfs"], graph=["tree"]).values()
        self.assertEqual(split.task, cd.make("bfs", 8, graph="tree"))

    def test_joining_suites_loses_no_split(self):
        one, other = (suites.sweep(f"{name}(4)", length=[4]) for name in ("bfs", "dfs"))
        joined = one | one | suites.salsa("bfs", "er_16")
        self.assertEqual((list(joined), list(one)), (["length=4", "er_16"], ["length=4"]))
        for pair in ((joined, other), (dict(one), other), (joined, suites.salsa("dfs"))):
            self.assertRaisesRegex(ValueError, "Both suites have a split", operator.or_, *pair)
        self.assertRaisesRegex(ValueError, "split 'length=4'", operator.ior, one, other)

    def test_each_sample_comes_once(self):
        batches = SPLIT.batches(4, max_steps=1)
        self.assertEqual([len(x.features.lengths) for x in batches], [4, 4, 2])
        (expected,) = SPLIT.batches(10, max_steps=1)
        cd.compare_trees(cd.concatenate(batches), expected, rtol=0, atol=0)

    @parameterized.parameters("sweep", "clrs30", "salsa", "weights")
    @pytest.mark.slow_except("'sweep'")
    def test_fingerprints_are_pinned(self, kind):
        split = {
            "sweep": lambda: SPLIT,
            "clrs30": lambda: suites.clrs30("dijkstra", "val")["dijkstra"],
            "salsa": lambda: suites.salsa("bfs")["ws_16"],
            "weights": lambda: suites.sweep("dijkstra(8, low=0.1)")["dijkstra"],
        }[kind]()
        stored = json.loads((child.ROOT / "tests/stored/fingerprints.json").read_text())
        self.assertEqual(split.fingerprint(), stored[kind])

    @pytest.mark.slow
    def test_a_fingerprint_follows_the_samples_and_not_the_blocks(self):
        usual = SPLIT.fingerprint()
        self.enterContext(absltest.mock.patch("clrs_data._loading._split._FINGERPRINT_BYTES", 1))
        others = (dataclasses.replace(SPLIT, **x) for x in ({}, {"seed": 4}, {"num_samples": 9}))
        self.assertEqual([x.fingerprint() == usual for x in others], [True, False, False])

    @pytest.mark.slow
    def test_a_fingerprint_sees_values_but_not_a_processors_rounding(self):
        code = """
            import os
            os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX"  # With no fused multiply-add.
            from clrs_data import suites
            for split in suites.sweep("dijkstra(8, low=0.1)", weight_scale=[1, 2]).values():
                print(split.fingerprint())
        """
        stored = json.loads((child.ROOT / "tests/stored/fingerprints.json").read_text())
        self.assertEqual([x == stored["weights"] for x in child.run(code).split()], [True, False])

    def test_the_named_suites(self):
        self.assertEqual(list(suites.clrs30()), cd.CLRS_30_ALGS)
        self.assertEqual(list(suites.clrs30(cd.training_tasks("minimum"))), ["minimum"])
        with self.assertRaisesRegex(ValueError, "different transforms"):
            suites.clrs30(["bfs", cd.make("bfs", (4, 5))])
        salsa = suites.salsa("bfs")
        self.assertEqual(
            [(x.seed, x.num_samples) for x in salsa.values()], [(i, 1000) for i in range(3, 18)]
        )
        self.assertEqual(salsa["er_80"].task, cd.salsa_task("bfs", "er_80"))

    def test_a_split_is_stored_under_its_label(self):
        root = temporary.folder(self)
        folder = cd.save_dataset(root, SPLIT)
        self.assertEqual(folder.parent.name, "bfs_length=5")
        dataset, count, _ = cd.create_dataset(root, "bfs", "length=5", 10)
        (expected,) = SPLIT.batches(10, hints=False)
        cd.compare_trees((next(iter(dataset)).outputs, count), (expected.outputs, 10))
        self.assertEqual(cd.save_dataset(root, SPLIT, "../../x/y").parents[1], folder.parents[1])
        self.assertLen(cd.FolderSource(root, "bfs", "../../x/y"), 10)
        with self.assertRaisesRegex(ValueError, "Did you mean 'length=5'"):
            cd.create_dataset(root, "bfs", "length=6", 10)
        with self.assertRaisesRegex(FileExistsError, "seed was 3"):
            cd.save_dataset(root, dataclasses.replace(SPLIT, seed=4))
        self.assertRaisesRegex(TypeError, "its own", cd.save_dataset, root, SPLIT, seed=4)
        for label in ("train", "val"):
            self.assertRaisesRegex(ValueError, "is a test set", cd.save_dataset, root, SPLIT, label)


class RunTest(parameterized.TestCase):
    def check(self, predict, split, batch_size, **options):
        report = suites.run(predict, {"a": split}, batch_size, progress=False, **options)
        (whole,) = jax.device_get(list(split.batches(split.num_samples, max_steps=1)))
        blank = whole._replace(outputs=jax.tree.map(np.zeros_like, whole.outputs))
        predictions = predict(split.task, blank)
        outputs = {probe.name: predictions[probe.name] for probe in whole.outputs}
        (row,), expected = report.rows, cd.Scores.of(whole, outputs).result()["score"]
        self.assertAlmostEqual(row["score"], expected, 6)
        self.assertAlmostEqual(row["valid"], np.mean(cd.is_valid(split.task, whole, predictions)))
        self.assertBetween(row["score"], row["score_low"], row["score_high"])
        return row

    def test_it_scores_each_sample_once_and_compiles_once(self):
        seen = []

        def predict(task, batch):
            seen.append((task, batch.probe("pi_h").data.shape))
            return first_neighbours(task, batch) | {"pi_h": batch.probe("pi_h").data[0]}

        row = self.check(predict, SPLIT, 4)
        self.assertEqual(seen[:-1], [(TASK, (1, 4, 5))])  # The last call is the check's own.
        self.assertEqual(list(row.values())[:4], ["a", "bfs", 5, 10])
        whole = suites.run(first_neighbours, {"a": SPLIT}, 10, progress=False)
        cd.compare_trees(list(whole.rows[0].values())[4:], list(row.values())[4:])

    def test_a_model_that_was_built_without_hints(self):
        def predict(task, batch):
            if batch.features.hints:
                raise TypeError("dot_general requires contracting dimensions to agree.")
            return first_neighbours(task, batch)

        def run(predict, **options):
            return suites.run(predict, {"a": SPLIT}, 4, progress=False, **options).rows

        self.assertEqual(run(predict, hints=False), run(first_neighbours))
        with self.assertRaisesRegex(TypeError, "dot_general") as caught:
            run(predict)
        self.assertIn("pass hints=False to suites.run", "".join(caught.exception.__notes__))
        with self.assertRaises(KeyError) as caught:
            run(lambda task, batch: batch.probe("absent"))
        self.assertNotIn("hints=False", "".join(getattr(caught.exception, "__notes__", ())))

    def test_a_smaller_error_in_a_scalar_scores_higher(self):
        (split,) = suites.sweep("eccentricity(4, graph=path)", 12).values()
        (whole,) = split.batches(12, hints=False)
        truth = np.asarray(whole.probe("eccentricity").data)
        for guess in (2.0, 9.0):
            (row,) = suites.run(
                lambda task, batch, guess=guess: {"eccentricity": np.full(12, guess, np.float32)},
                {"a": split},
                12,
                hints=False,
                jit=False,
                progress=False,
            ).rows
            errors = (truth - guess) ** 2
            self.assertAlmostEqual(row["score"], 1 / (1 + errors.mean()), 6)
            # The slope of 1 / (1 + x) is minus its square.
            width = 2 * stats.t.ppf(0.975, 11) * stats.sem(errors) * row["score"] ** 2
            self.assertAlmostEqual((row["score_high"] - row["score_low"]) / width, 1, delta=0.1)

    @parameterized.parameters((True, True), (True, False), (False, True))
    def test_progress_shows_only_on_a_terminal(self, progress, is_terminal):
        errors = io.StringIO()
        errors.isatty = lambda: is_terminal
        with contextlib.redirect_stderr(errors):
            suites.run(first_neighbours, {"a": SPLIT}, 4, progress=progress)
        self.assertEqual(bool(errors.getvalue()), progress and is_terminal)

    def test_the_model_gets_no_answers(self):
        seen = []

        def predict(task, batch):
            seen.append(np.asarray(batch.probe("pi").data))
            return {"pi": seen[-1]}

        report = suites.run(predict, {"a": SPLIT}, 4, jit=False, progress=False)
        self.assertEqual((np.shape(seen), np.any(seen)), ((3, 4, 5), False))
        self.assertLess(report.rows[0]["score"], 0.5)

    @parameterized.parameters(AxisType.Explicit, AxisType.Auto)
    @pytest.mark.slow_except("Explicit")
    def test_sharded(self, kind):
        mesh, seen = jax.make_mesh((4,), ("batch",), (kind,)), []

        def predict(task, batch):
            seen.append(batch.probe("pi_h").data)
            return first_neighbours(task, batch)

        sharding = NamedSharding(mesh, PartitionSpec("batch"))
        self.check(predict, SPLIT, 4, sharding=sharding, jit=False)
        self.assertEqual(seen[0].addressable_shards[0].data.shape, (1, 1, 5))
        self.check(predict, SPLIT, 4, sharding=sharding)
        self.check(zeros, SPLIT, 4, sharding=sharding)  # It reads nothing that is sharded.

    @parameterized.parameters(
        lambda test: suites.clrs30(cd.training_tasks("insertion_sort", mixed=True), "val"),
        lambda test: suites.clrs30(cd.make("bridges", 4, sparse=True), "val"),
        lambda test: suites.clrs30("lcs_length", "val"),
        lambda test: suites.sweep("mst_kruskal([4, 7], sparse=true, graph=tree)", 9),
        lambda test: suites.sweep("topological_sort([4, 7])", 9),
        lambda test: suites.sweep(cd.make(own_algorithms.register(test), 3, high=0.5), 9),
    )
    @pytest.mark.slow
    def test_every_kind_of_split_under_a_transfer_guard(self, build):
        (split,) = build(self).values()
        self.check(zeros, split, 5)
        with jax.transfer_guard("disallow"):
            suites.run(zeros, {"a": split}, 5, progress=False)

    @pytest.mark.slow
    def test_two_processes_get_the_report_of_one(self):
        code = """
            import functools, json, sys
            import jax
            from jaxlib import _jax

            # Gloo would listen on the host's own address.
            gloo = functools.partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
            _jax.make_gloo_tcp_collectives, address = gloo, f"127.0.0.1:{sys.argv[1]}"
            jax.distributed.initialize(
                address, 2, int(sys.argv[2]),
                coordinator_bind_address=address, cluster_detection_method="deactivate",
            )
            from tests.suites.suites_test import SPLIT, first_neighbours, suites

            suite = suites.clrs30("bfs", "val") | {"a": SPLIT}
            sharding = jax.NamedSharding(jax.make_mesh((2,), ("data",)), jax.P("data"))
            print(json.dumps(suites.run(first_neighbours, suite, 6, sharding=sharding).rows))
        """
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        processes = [child.start(code, port, rank) for rank in range(2)]
        for process in processes:
            self.addCleanup(process.kill)
        expected = suites.run(first_neighbours, suites.clrs30("bfs", "val") | {"a": SPLIT}).rows
        for process in processes:
            self.assertEqual(json.loads(child.finish(process).splitlines()[-1]), expected)

    def test_a_split_that_is_too_large_is_refused_first(self):
        with self.assertRaisesRegex(ValueError, "memory limit"):
            suites.run(self.fail, suites.sweep(TASK, length=[5, 30_000]))

    @parameterized.parameters(
        "clrs30('bridges')",
        "sweep('bridges(64)', 256)",
        "sweep(cd.salsa_task('bfs', 'er_1600'), 96)",
    )
    @pytest.mark.slow
    def test_it_runs_in_a_gigabyte(self, suite):
        code = f"""
            import clrs_data as cd
            zeros = lambda task, batch: {{x.name: x.data for x in batch.outputs}}
            cd.suites.run(zeros, cd.suites.{suite})
        """
        self.assertLess(child.peak_bytes(code), 10**9)


class IntervalTest(absltest.TestCase):
    def intervals(self, above, below, scalars=()):
        """For outputs `[K, N]`, added in two batches, the second with a filler."""
        spread = Spread()
        for part, count in ((np.s_[:3], 3), (np.r_[3 : above.shape[1], 0], above.shape[1] - 3)):
            sides = (dict(enumerate(x[:, part])) for x in (above, below))
            each = BySample(*sides, None, None, frozenset(), frozenset(scalars))
            spread.add(each, count)
        score = float(each.score(*(dict(enumerate(x.sum(1))) for x in (above, below))))
        return spread.intervals({"score": score, "exact": 0.25, "valid": 1.0})

    def test_shares_have_wilsons_interval(self):
        found = self.intervals(np.ones((1, 20)), np.ones((1, 20)))
        for name, right in {"score": 20, "exact": 5, "valid": 20}.items():
            np.testing.assert_allclose(
                found[name], stats.binomtest(right, 20).proportion_ci(method="wilson")
            )

    def test_they_cover_the_truth_with_a_scalar_output(self):
        rng, covered = np.random.default_rng(0), 0
        for _ in range(1000):
            above = np.stack([rng.normal(0, 2, 200) ** 2, rng.binomial(1, 0.7, 200)])
            low, high = self.intervals(above, np.ones((2, 200)), scalars=[0])["score"]
            covered += low < (1 / (1 + 4) + 0.7) / 2 < high
        self.assertBetween(covered, 930, 970)

    def test_an_error_that_is_not_finite_stays_within_0_and_1(self):
        for error in (np.nan, np.inf):
            above = np.array([[1, 2, 3, error], [1, 0, 1, 1]])
            self.assertEqual(self.intervals(above, np.ones((2, 4)), [0])["score"], (0, 1))

    def test_they_cover_the_truth_though_a_samples_entries_go_together(self):
        rng, covered = np.random.default_rng(0), 0
        for _ in range(1000):
            below, skill = rng.integers(1, 60, (2, 40)), rng.beta(4, 1, 40)
            low, high = self.intervals(rng.binomial(below, skill), below)["score"]
            covered += low < 0.8 < high
        self.assertBetween(covered, 930, 970)


if __name__ == "__main__":
    absltest.main()
