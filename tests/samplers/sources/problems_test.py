"""Users' own problems inside jit, and batches from elsewhere."""

import dataclasses
import pickle
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import own_algorithms, probes, solvers, temporary

BATCH = 8
TASK = cd.make("dijkstra", 5)


def key():
    return jax.random.key(1)


def same(a, b):
    cd.compare_trees(a, b, rtol=0, atol=0)


def without_hints(feedback):
    return feedback._replace(features=feedback.features._replace(hints=()))


def check_round_trip(task):
    problems, batch = task.problems(key(), BATCH), task.sample(key(), BATCH)
    same(task.run(problems), batch)
    same(task.problems_of(batch), problems)


class RunTest(parameterized.TestCase):
    @parameterized.parameters(
        "heapsort", "optimal_bst", "lcs_length", "kmp_matcher", "bellman_ford"
    )
    @pytest.mark.slow_except("kmp_matcher")
    def test_running_the_problems_is_sampling(self, name):
        check_round_trip(cd.training_tasks(name)[0])

    @pytest.mark.slow
    @pytest.mark.optimized
    def test_a_shift_inside_jit_vmap_and_scan(self):
        def scaled(factor):
            problems = TASK.problems(key(), BATCH)
            return TASK.run(problems | {"A": factor * problems["A"]}).probe("d").data

        factors = jnp.array([1.0, 4.0])
        for found in (jax.vmap(scaled)(factors), jax.lax.map(scaled, factors)):
            same(found[1], 4 * TASK.sample(key(), BATCH).probe("d").data)

    @pytest.mark.slow
    @pytest.mark.optimized
    def test_sharding_takes_problems_from_anywhere(self):
        sharding = jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))
        problems = TASK.problems(key(), BATCH, sharding=sharding)
        self.assertEqual(problems["A"].addressable_shards[0].data.shape, (2, 5, 5))
        for given in (problems, jax.device_get(problems)):
            batch = TASK.run(given, sharding=sharding)
            self.assertEqual(batch.outputs[0].data.addressable_shards[0].data.shape, (2, 5))
            same(batch, TASK.sample(key(), BATCH))

    def test_lists_and_a_cut(self):
        task = cd.make("bellman_ford", 2)
        batch = task.run({"A": [[[0, 1.0], [1, 0]]], "s": [1]}, max_steps=1)
        self.assertEqual(batch.outputs[0].data.tolist(), [[1, 1]])
        self.assertEqual(batch.features.lengths.tolist(), [2])
        self.assertLen(batch.features.hints[0].data, 1)

    @parameterized.parameters(
        ({"a": 0}, "Unknown field 'a'.*takes A, s"),
        ({"s": None}, "'s' is missing"),
        ({"A": np.ones((2, 4, 4))}, r"'A' has shape \[2, 4, 4\], and must have \[B, 5, 5\]"),
        ({"s": 0}, r"'s' has shape \[\], and must have \[B\]"),
        ({"s": np.zeros(3, int)}, "batch sizes are {'A': 2, 's': 3}"),
        ({"s": np.zeros(2)}, "'s' has dtype float64, and must hold integers"),
        ({"A": np.ones((2, 5, 5), int)}, "'A' has dtype int64, and must hold floats"),
        ({"A": np.ma.masked_equal(np.ones((2, 5, 5)), 1)}, "'A' has masked entries"),
    )
    def test_a_wrong_field_is_named(self, changes, message):
        given = {"A": np.ones((2, 5, 5)), "s": np.zeros(2, int)} | changes
        with self.assertRaisesRegex((TypeError, ValueError), message):
            TASK.run({name: values for name, values in given.items() if values is not None})


@pytest.mark.slow
@pytest.mark.optimized
class EveryAlgorithmTest(parameterized.TestCase):
    @parameterized.parameters(*cd.SPECS)
    def test_running_the_problems_is_sampling_for_all(self, name):
        scaled = {"low": 0.3, "high": 1.7} if "low" in cd.make(name, 9).options else {}
        task = cd.training_tasks(name)[-1].replace(**scaled)
        check_round_trip(task)
        run = jax.jit(task.run)
        for garbage in (np.nan, -1, 10**6):
            spoilt = {
                field: np.full(
                    x.shape, garbage if x.dtype.kind == "f" else np.nan_to_num(garbage)
                ).astype(x.dtype)
                for field, x in task.problems(key(), BATCH).items()
            }
            self.assertLessEqual(np.max(run(spoilt).features.lengths), task.max_steps + 1)


class ForeignBatchTest(parameterized.TestCase):
    def test_seeded_traced_and_stored_batches_give_their_problems(self):
        root = temporary.folder(self)
        cd.save_dataset(root, "dijkstra", "val", length=5, num_samples=BATCH)
        for batch in (
            cd.build_sampler("dijkstra", BATCH, 5, seed=0)[0].next(),
            cd.trace("dijkstra", **TASK.problems(key(), BATCH), hints=False),
            next(iter(cd.create_dataset(root, "dijkstra", "val", BATCH)[0])),
        ):
            again = TASK.run(jax.jit(TASK.problems_of)(batch))
            same((again.outputs, again.features.lengths), (batch.outputs, batch.features.lengths))

    @parameterized.parameters(
        (TASK, lambda: cd.trace("minimum", key=[1]), "differ in the probes"),
        (TASK, lambda: cd.trace("dijkstra", A=[[1]], s=0), "has 1 nodes.*replace"),
        (TASK, lambda: cd.pad(cd.trace("dijkstra", A=[[1]], s=0), 5), "is padded"),
        (TASK, lambda: next(cd.chunkify([cd.trace("dijkstra", A=[[1]], s=0)], 2)), "chunk"),
        (
            cd.make("lcs_length", 4),
            lambda: cd.trace("lcs_length", x="a", y="aba"),
            "come back changed",
        ),
    )
    @pytest.mark.slow_except("differ in", "has 1 nodes", "is padded", "'chunk'")
    def test_a_batch_that_does_not_fit_is_refused(self, task, batch, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            task.problems_of(batch())

    @parameterized.product(name=["heapsort", "kmp_matcher", "lcs_length"], hints=[True, False])
    @pytest.mark.slow_except("kmp_matcher")
    def test_transform_gives_the_tasks_own_batch(self, name, hints):
        task = cd.training_tasks(name)[0]
        plain = task.replace(random_pos=False, pred_as_input=False, permutations=False)
        given, expected = (each.sample(key(), BATCH) for each in (plain, task))
        given, expected = (given, expected) if hints else map(without_hints, (given, expected))
        shuffled = given._replace(
            features=given.features._replace(inputs=given.features.inputs[::-1])
        )
        same(task.transform(shuffled, key()), expected)
        same(jax.jit(task.transform)(expected), expected)
        same(task.transform(given).probe("pos"), given.probe("pos"))

    @pytest.mark.slow
    def test_transform_takes_chunks(self):
        task = cd.training_tasks("kmp_matcher")[0]
        batch = cd.build_sampler("kmp_matcher", 2, 20, seed=0)[0].next()
        (chunk,), (expected,) = (cd.chunkify([each], 40) for each in (batch, task.transform(batch)))
        same(task.transform(chunk), expected)
        self.assertRaisesRegex(ValueError, "before chunkify", task.transform, chunk, key())

    def test_a_permutation_among_the_hints_is_zero_past_the_end(self):
        task = cd.make(own_algorithms.register(self), 3, high=0.5, permutations=True)
        cycles = np.asarray(task.sample(key(), 2, max_steps=5).probe("order_h").data)
        self.assertEqual(cycles.sum(axis=(1, 2, 3)).tolist(), [6, 6, 6, 0, 0])

    @parameterized.product(name=["insertion_sort", "minimum"], mixed=[False, True])
    @pytest.mark.slow_except("'insertion_sort', mixed=False")
    def test_a_split_has_the_structure_of_the_training_data(self, name, mixed):
        task = cd.training_tasks(name, lengths=[16], mixed=mixed)[0]
        for hints in (True, False):
            batch = next(iter(cd.benchmark_batches(task, "val", 32, hints=hints)))
            signature = task.signature(32, hints=hints)
            signature.check(batch)
            self.assertEqual(
                jax.tree.structure(batch), jax.tree.structure(signature.shape_dtype_structs())
            )
        same(batch.probe("key"), next(iter(cd.benchmark_batches(name, "val"))).probe("key"))


class Edges(NamedTuple):
    A: Any
    s: Any


@dataclasses.dataclass(frozen=True)
class Levels(cd.Distribution):
    levels: int = 3

    def draw(self, random):
        return Edges(1.0 * random.integers(self.levels, (self.length,) * 2), random.integers(1))


def drawing(draw):
    return type("Odd", (cd.Distribution,), {"draw": lambda self, random: draw(random)})


class OptionsTest(parameterized.TestCase):
    def test_a_users_distribution_serves_a_built_in_algorithm(self):
        task = cd.make("dijkstra", 5, distribution=Levels, levels=4)
        batch = task.sample(key(), BATCH)
        self.assertEqual(set(np.unique(batch.probe("A").data)), {0, 1, 2, 3})
        for sample in probes.samples(batch):
            solvers.check("dijkstra", sample)
        self.assertEqual(pickle.loads(pickle.dumps(task)), task)
        self.assertEqual(task.replace(distribution=None), TASK)
        with self.assertRaisesRegex(ValueError, "distribution was 'Levels'"):
            cd.Loader(TASK).set_state(cd.Loader(task).get_state())

    @parameterized.parameters(
        (Levels(5), "Pass the class"),
        (cd.distributions.RandomKeys, r"draws a Keys of \['key'\].*\['A', 's'\]"),
        (drawing(lambda r: Edges(r.integers(3, (5, 5)), 0)), "A as int32.*needs floats"),
        (drawing(lambda r: Edges(r.uniform((4, 4)), 0)), r"shape \[4, 4\].*num_nodes is 5"),
    )
    def test_an_unsuitable_distribution_is_refused(self, distribution, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.make("dijkstra", 5, distribution=distribution)

    @parameterized.parameters(
        lambda: cd.training_tasks("kmp_matcher")[0],
        lambda: cd.make("dijkstra", 9, graph="grid", low=0.5),
        lambda: cd.make("dijkstra", {4: 1, 9: 3}, graph="grid"),
        lambda: cd.make("dijkstra", range(2, 5), distribution=Levels),
    )
    def test_the_options_make_the_task_again(self, build):
        task = build()
        self.assertEqual(task.replace(), task)
        self.assertEqual(cd.make(task.name, **task.options).options, task.options)

    def test_replace(self):
        task = cd.make("dijkstra", 9, graph="grid", high=2.0, random_pos=True)
        self.assertIn("columns=5", repr(task.replace(length=25)))
        self.assertEqual(
            cd.make("dijkstra", 9, p=0.3, high=2.0, random_pos=True).replace(graph="grid"), task
        )
        self.assertRaisesRegex(TypeError, "Did you mean 'high'", task.replace, hihg=1)

    def test_num_classes(self):
        self.assertEqual(cd.make("lcs_length", 4).num_classes, {"key": 4, "b": 4, "b_h": 4})
        self.assertEqual(TASK.num_classes, {})

    def test_estimate_steps_is_a_quantile_and_works_inside_jit(self):
        task = cd.make("quicksort", 9)
        rows = task.estimate_steps(0.8)
        cut = jax.jit(lambda key: task.sample(key, 1024, max_steps=task.estimate_steps(0.8)))(key())
        self.assertLen(cut.features.hints[0].data, rows)
        lengths = np.asarray(cut.features.lengths)
        self.assertBetween(0.8, np.mean(lengths < rows) - 0.04, np.mean(lengths <= rows) + 0.04)
        self.assertRaisesRegex(ValueError, "share must be between", task.estimate_steps, 99)


class DeclarationsTest(parameterized.TestCase):
    def declaring(self, **members):
        return own_algorithms.register(self, type("Own", (own_algorithms.Countdown,), members))

    def test_a_users_algorithm_declares_what_the_built_in_ones_do(self):
        name = self.declaring(
            distribution=dataclasses.make_dataclass(
                "Low", [("high", float, 0.5)], bases=(cd.distributions.RandomKeys,), frozen=True
            ),
            training_options={"length": (2, 3), "low": 0.25},
            split_lengths={"val": 3},
            split_multiplier=2,
            text_layout={"trace": ("at",), "step": "<{}>"},
        )
        self.assertIn(name, cd.algorithm_names())
        found = [(task.length, task.options["low"]) for task in cd.training_tasks(name)]
        self.assertEqual(found, [(2, 0.25), (3, 0.25)])
        split = cd.benchmark_split(name, "val")
        self.assertEqual(split.probe("key").data.shape, (64, 3))
        question, answer = cd.clrs_text.format_clrs_example(name, split, True, index=0)
        self.assertRegex(question + answer, r"initial_trace: <2>\ntrace \| <at>:\n<1> \| ")

    def test_a_step_may_hold_words(self):
        name = self.declaring(text_layout={"trace": ("at",), "step": "swap({})"})
        (record,) = cd.clrs_text.TextDataset({name: [3]}, 1, use_hints=True, high=0.5)
        self.assertEqual(cd.clrs_text.right_steps(record["answer"], record), [True] * 2)

    def test_a_misspelt_declaration_is_refused(self):
        with self.assertRaisesRegex(ValueError, "picture_roles.*Did you mean 'cursors'"):
            self.declaring(picture_roles={"cursor": ("at",)})


if __name__ == "__main__":
    absltest.main()
