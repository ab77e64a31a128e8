import functools
import itertools
import pickle

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from jax.extend.random import threefry_2x32
from jax.sharding import NamedSharding, PartitionSpec

import clrs_data as cd
from clrs_data.samplers.random import threefry
from tests import compilations, probes
from tests.contract import keyed_cases
from tests.contract.keyed_cases import fixed_task as varied_task

BATCH = 8


def key():
    return jax.random.key(7)


def batches(task):
    return (task.sample(jax.random.fold_in(key(), k), BATCH) for k in itertools.count())


def lanes(feedback, chosen):
    (inputs, hints, lengths), outputs = feedback
    inputs, lengths, outputs = jax.tree.map(
        lambda x: np.asarray(x)[chosen], (inputs, lengths, outputs)
    )
    hints = jax.tree.map(lambda x: np.asarray(x)[:, chosen], hints)
    return cd.Feedback(cd.Features(inputs, hints, lengths), outputs)


def everything(task, key):
    return task.sample(key, 2), task.next_chunk(task.init_chunks(key, 2), 3)[1]


def per_device(function, keys):
    """Runs `function` on one key per device, and stacks the results."""
    mesh, split = jax.make_mesh((4,), ("devices",)), PartitionSpec("devices")

    def local(keys):
        return jax.tree.map(lambda x: x[None], function(keys[0]))

    mapped = jax.shard_map(local, mesh=mesh, in_specs=split, out_specs=split)
    return mapped(jax.reshard(keys, NamedSharding(mesh, split)))


class EveryAlgorithmTest(parameterized.TestCase):
    @parameterized.parameters(*cd.SPECS)
    @pytest.mark.slow_except("'bfs'")
    def test_keyed_trajectories_equal_the_seeded_paths_on_the_same_problems(self, name):
        task = varied_task(name)
        options = {x: task.options[x] for x in ("p", "length_needle", "chars") if x in task.options}
        seeded = cd.build_sampler(name, BATCH, 7, seed=0, **options)[0].next()
        keyed = task.run(task.problems_of(seeded), max_steps=len(seeded.features.hints[0].data))
        cd.compare_trees(keyed, seeded, rtol=1e-5, atol=1e-6)

    @parameterized.parameters(*keyed_cases.FIXED)
    @pytest.mark.slow
    @pytest.mark.optimized
    def test_digest(self, name):
        self.assertEqual(
            probes.digest(next(batches(varied_task(name))), scalars=False), keyed_cases.FIXED[name]
        )

    @parameterized.parameters(*keyed_cases.MIXED)
    @pytest.mark.slow
    def test_a_mixed_sample_is_the_run_of_its_problems(self, name):
        found = probes.digest(keyed_cases.mixed_sample(name), scalars=False)
        self.assertEqual(found, keyed_cases.MIXED[name])

    @parameterized.parameters(*cd.SPECS)
    @pytest.mark.slow_except("'bfs'")
    def test_streamed_chunks_equal_chunkify(self, name):
        task = varied_task(name)
        state, ends = task.init_chunks(key(), BATCH), 0
        for expected in cd.chunkify(batches(task), 50):
            state, chunk = task.next_chunk(state, 50)
            cd.compare_trees(chunk, expected)
            ends += np.asarray(chunk.features.is_last).sum(axis=0)
            if ends.min() > 20:  # Every lane has been through several windows.
                break

    @parameterized.parameters(*cd.SPECS)
    @pytest.mark.slow_except("'bfs'")
    def test_it_traces_under_shard_map_and_vmap_with_x64_and_strict_dtypes(self, name):
        task, keys = cd.training_tasks(name)[0], jax.random.split(key(), (4, 2))
        with jax.enable_x64(True), jax.numpy_dtype_promotion("strict"):
            mapped = functools.partial(per_device, jax.vmap(functools.partial(everything, task)))
            whole, chunk = jax.eval_shape(mapped, keys)
        self.assertEqual(
            {leaf.dtype.name for leaf in jax.tree.leaves((whole, chunk))}, {"float32", "int32"}
        )
        found = {p.name: (p.location, p.type_) for p in probes.all_probes(whole)}
        self.assertEqual(found, {name: kind[1:] for name, kind in task.spec.items()})


class TaskTest(parameterized.TestCase):
    def test_it_is_a_frozen_value(self):
        task = cd.make("optimal_bst", 5, random_pos=True)
        self.assertEqual(
            (task.name, task.length, task.num_nodes, task.max_steps), ("optimal_bst", 5, 6, 6)
        )
        self.assertLen({task, pickle.loads(pickle.dumps(task)), cd.make("optimal_bst", 5)}, 2)
        with self.assertRaises(AttributeError):
            task.length = 6
        task.spec.clear()
        self.assertEqual(task.spec, cd.SPECS["optimal_bst"])

    @parameterized.parameters(("task_scheduling", "w"), ("segments_intersect", "x"))
    @pytest.mark.slow_except("task_scheduling")
    def test_a_sample_depends_on_the_key_and_its_number_alone(self, name, real_input):
        task = varied_task(name)
        cd.compare_trees(task.sample(key(), 3), lanes(task.sample(key(), BATCH), slice(3)))
        drawn = {
            getattr(sample, real_input).tobytes()
            for batch in itertools.islice(batches(task), 9)
            for sample in probes.samples(batch)
        }
        self.assertLen(drawn, 9 * BATCH)

    def test_raw_keys_and_other_generators(self):
        task = varied_task("minimum")
        cd.compare_trees(task.sample(jax.random.PRNGKey(7), BATCH), task.sample(key(), BATCH))
        a, b = (task.sample(jax.random.key(seed, impl="rbg"), BATCH) for seed in (1, 2))
        self.assertNotEqual(probes.digest(a), probes.digest(b))
        with self.assertRaisesRegex(ValueError, "one key"):
            task.sample(jax.random.split(key()), BATCH)

    def test_another_algorithms_state_is_refused(self):
        state = pickle.loads(pickle.dumps(varied_task("minimum").init_chunks(key(), BATCH)))
        with self.assertRaisesRegex(ValueError, "This state is minimum's"):
            varied_task("mst_prim").next_chunk(state, 4)

    @parameterized.parameters({"length": 6}, {"permutations": True})
    def test_a_state_of_other_shapes_is_refused(self, **changes):
        task = varied_task("insertion_sort")
        state = jax.eval_shape(lambda: task.init_chunks(key(), BATCH))
        with self.assertRaisesRegex(ValueError, "another length.*init_chunks"):
            jax.eval_shape(lambda state: task.replace(**changes).next_chunk(state, 4), state)
        with self.assertRaisesRegex(TypeError, "must come from init_chunks"):
            task.next_chunk(key(), 4)

    def test_the_hash_is_threefry(self):
        words = jax.random.bits(key(), (12,))
        ours = threefry.hash_pair(words[:2], words[2:7], words[7:])
        np.testing.assert_array_equal(np.concatenate(ours), threefry_2x32(words[:2], words[2:]))

    def test_a_cut_keeps_true_lengths_and_outputs(self):
        task = varied_task("quicksort")
        whole, cut = task.sample(key(), BATCH), task.sample(key(), BATCH, max_steps=17)
        self.assertBetween(int((cut.features.lengths > 17).sum()), 1, BATCH - 1)
        first_rows = jax.tree.map(lambda x: np.asarray(x)[:17], whole.features.hints)
        cd.compare_trees(cut, whole._replace(features=whole.features._replace(hints=first_rows)))
        bare = task.sample(key(), BATCH, hints=False)
        cd.compare_trees(bare, whole._replace(features=whole.features._replace(hints=())))

    @parameterized.parameters(lambda f, keys: jax.vmap(f)(keys), jax.lax.map, per_device)
    @pytest.mark.slow
    def test_transformations_change_nothing(self, transform):
        function = functools.partial(everything, varied_task("minimum"))
        keys = jax.random.split(key(), 4)
        expected = jax.tree.map(lambda *leaves: np.stack(leaves), *map(function, keys))
        cd.compare_trees(jax.jit(functools.partial(transform, function))(keys), expected)

    @parameterized.parameters("dag_shortest_paths", "graham_scan", "kmp_matcher")
    @pytest.mark.slow
    def test_x64_draws_the_same_problems(self, name):
        task = varied_task(name)
        with jax.enable_x64(True):
            wide = task.sample(key(), BATCH)
        cd.compare_trees(wide, task.sample(key(), BATCH), rtol=1e-5, atol=1e-5)

    def test_a_training_step_is_traced_and_compiled_once(self):
        task, traces = varied_task("minimum"), []

        @jax.jit
        def step(task, state, key):
            traces.append(task)
            return task.next_chunk(state, 5)[0], task.sample(key, BATCH)

        state, keys = task.init_chunks(key(), BATCH), list(jax.random.split(key(), 20))
        with compilations.counted() as compiled:
            for each in keys:
                state, _ = step(varied_task("minimum"), state, each)
        self.assertEqual((len(traces), len(compiled)), (1, 1))

    @parameterized.parameters("heapsort", "lcs_length", "kmp_matcher")
    @pytest.mark.slow_except("heapsort")
    def test_transforms_equal_the_iterators(self, name):
        movable = name != "heapsort"
        plain = cd.make(name, 7)
        task = cd.make(name, 7, permutations=True, pred_as_input=movable)
        spec, stream = cd.process_permutations(plain.spec, batches(plain), True)
        if movable:
            spec, stream = cd.process_pred_as_input(spec, stream)
        self.assertEqual(list(task.spec.items()), list(spec.items()))
        cd.compare_trees(next(batches(task)), next(stream))

    def test_random_pos_is_sorted_within_each_string_and_changes_nothing_else(self):
        plain = probes.arrays(cd.make("kmp_matcher", 9, length_needle=-4).sample(key(), 256))
        task = cd.make("kmp_matcher", 9, length_needle=-4, random_pos=True)
        shuffled = probes.arrays(task.sample(key(), 256))
        pos, same_string = shuffled.pop("pos"), np.diff(plain.pop("pos")) > 0
        cd.compare_trees(shuffled, plain)
        self.assertTrue((np.diff(pos)[same_string] >= 0).all())
        self.assertTrue((np.diff(pos)[~same_string] < 0).any())
        self.assertAlmostEqual(pos.mean(), 0.5, delta=0.02)

    @parameterized.parameters({}, {"max_steps": 3}, {"hints": False}, {"chunk_length": 4})
    @pytest.mark.slow_except("max_steps")
    def test_a_signature_compiles_ahead_of_time(self, **options):
        task = cd.training_tasks("minimum")[0]
        with compilations.counted() as compiled:
            signature = task.signature(4, **options)
        self.assertEmpty(compiled)
        _, feedback = next(cd.Loader(task, 4, **options))
        signature.check(feedback)
        step = jax.jit(lambda batch: batch.outputs).lower(signature.shape_dtype_structs()).compile()
        cd.compare_trees(step(feedback), feedback.outputs)
        self.assertNotEmpty(signature.diff(task.signature(5, **options)))


class RecipeTest(parameterized.TestCase):
    @parameterized.parameters(("dijkstra", 1), ("bridges", 0.5), ("bipartite_matching", 0.5))
    def test_graphs(self, name, scale):
        p = tuple(scale * (0.1 + 0.1 * i) for i in range(9))
        flags = {"random_pos": True, "pred_as_input": True, "permutations": True}
        self.assertEqual(
            cd.training_tasks(name),
            tuple(cd.make(name, n, p=p, **flags) for n in (4, 7, 11, 13, 16)),
        )

    def test_matchers_and_sorts(self):
        (matcher,) = cd.training_tasks("kmp_matcher")
        self.assertIn("length=20, length_needle=-8", repr(matcher))
        self.assertEqual(matcher.spec["pred"][0], cd.Stage.INPUT)
        self.assertContainsSubset(["pred_h", "pred_mask"], cd.training_tasks("heapsort")[0].spec)


if __name__ == "__main__":
    absltest.main()
