"""What holds without dm-clrs. tests/reference compares the two."""

import pickle

import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import compat
from clrs_data.compat import probing, samplers
from clrs_data.compat._src.samplers import _batch_hints
from tests import child


class CompatTest(parameterized.TestCase):
    def test_a_batch_is_ours_in_full_precision(self):
        sampler, spec = compat.build_sampler("dijkstra", 4, 5, seed=0)
        batch, ours = sampler.next(), cd.build_sampler("dijkstra", 4, 5, seed=0)[0].next()
        for probe in [*batch.features.inputs, *batch.features.hints, *batch.outputs]:
            np.testing.assert_array_equal(
                probe.data.astype(np.float32), ours.probe(probe.name).data
            )
        distances = batch.features.hints[1]
        self.assertTrue((distances.data != distances.data.astype(np.float32)).any())
        chunk = next(compat.chunkify([batch], 2))
        np.testing.assert_array_equal(chunk.features.hints[1].data, distances.data[:2])
        self.assertEqual((chunk.outputs[0].data.dtype, type(chunk.outputs)), (np.int64, list))
        distances.data += 1
        self.assertEqual(
            pickle.loads(pickle.dumps(sampler)).next().features.hints[1].data[0].max(), 0
        )
        self.assertNotIn(b"clrs_data", pickle.dumps(spec))

    def test_transforms_keep_dm_clrs_containers_and_the_probes_they_leave_alone(self):
        sampler, spec = compat.build_sampler("minimum", -1, 4, seed=0, track_max_steps=False)
        batch = sampler.next(2)
        spec, batches = compat.process_pred_as_input(spec, [batch])
        _, (found,) = compat.process_permutations(spec, batches, True)
        self.assertIs(type(found.features), compat.Features)
        self.assertIs(found.features.inputs[1], batch.features.inputs[1])
        self.assertIs(found.outputs[0], batch.outputs[0])
        pred = found.features.inputs[-1]
        self.assertEqual(
            (type(pred), pred.name, pred.data.dtype), (compat.DataPoint, "pred", float)
        )

    def test_text_has_every_digit(self):
        sampler, _ = compat.build_sampler("quicksort", -1, 4, seed=123, track_max_steps=False)
        question, _ = compat.clrs_text.clrs_utils.format_clrs_example("quicksort", sampler.next(1))
        self.assertIn("[0.6964691855978616 ", question)

    def test_a_sort_works_in_place(self):
        keys = np.array([3, 1, 2])
        result, probes = compat.algorithms.heapsort(keys)
        self.assertIs(result, keys)
        self.assertEqual(
            (keys.tolist(), probes["input"]["node"]["key"]["data"].tolist()), ([1, 2, 3], [3, 1, 2])
        )

    def test_recording_ones_own(self):
        spec = {"x": ("input", "node", "scalar"), "i": ("hint", "node", "mask_one")}
        probes = probing.initialize(spec)
        probing.push(probes, "input", {"x": np.ones(2)})
        with self.assertRaisesRegex(probing.ProbeError, r"no value for \['i'\]"):
            probing.push(probes, "hint", {})
        for i in (0, 1, 1):
            probing.push(probes, "hint", {"i": probing.mask_one(i, 2)})
        with self.assertRaisesRegex(probing.ProbeError, "Call finalize"):
            probing.split_stages(probes, spec)
        probing.finalize(probes)
        (x,), (), (i,) = probing.split_stages(probes, spec)
        self.assertEqual((x.data.shape, i.data.tolist()), ((1, 2), [[[1, 0]], [[0, 1]], [[0, 1]]]))
        with self.assertRaisesRegex(probing.ProbeError, "has been finalized"):
            probing.finalize(probes)

    def test_a_python_algorithm_gets_the_problems_that_the_engine_does(self):
        def minimum(keys):
            return compat.algorithms.minimum(-keys)

        build, spec = samplers.SAMPLERS["minimum"], compat.SPECS["minimum"]
        ours, own = (
            build(x, spec, 3, 4, seed=0).next(2) for x in (compat.algorithms.minimum, minimum)
        )
        keys = ours.features.inputs[1].data
        np.testing.assert_array_equal(own.features.inputs[1].data, -keys)
        np.testing.assert_array_equal(own.outputs[0].data.argmax(1), keys.argmax(1))

    def test_sample_data_takes_its_turn_in_the_stream(self):
        sampler, _ = compat.build_sampler("minimum", -1, 4, seed=0, track_max_steps=False)
        drawn = [
            sampler.next(2).features.inputs[1].data,
            sampler._sample_data(4),
            sampler.next(1).features.inputs[1].data,
        ]
        np.testing.assert_array_equal(np.vstack(drawn), np.random.RandomState(0).rand(4, 4))

    @parameterized.parameters(
        ("dijkstra", {"weighted": True}),
        ("dfs", {"directed": True}),
        ("topological_sort", {"directed": True, "acyclic": True}),
    )
    def test_a_subclass_can_draw_the_graphs_that_ours_do(self, name, options):
        ours, own = (
            compat.build_sampler(name, -1, 6, seed=0, track_max_steps=False)[0] for _ in "ab"
        )
        own._rng.choice((0.5,))  # The choice of p comes first.
        np.testing.assert_array_equal(own._random_er_graph(6, **options), ours._sample_data(6)[0])

    def test_a_draw_that_would_not_be_used_is_refused(self):
        class Complete(samplers.DfsSampler):
            def _random_er_graph(self, nb_nodes, **options):
                return np.ones((nb_nodes, nb_nodes))

        with self.assertRaisesRegex(NotImplementedError, "Define yours"):
            Complete(compat.algorithms.dfs, compat.SPECS["dfs"], 1, 4)

    def test_hints_are_padded_with_zeros(self):
        runs = [[compat.DataPoint("x", "graph", "scalar", np.full((n, 1), n))] for n in (1, 2)]
        (hint,), lengths = _batch_hints(runs, 3)
        self.assertEqual((hint.data.tolist(), lengths.tolist()), ([[1, 2], [0, 2], [0, 0]], [1, 2]))

    @pytest.mark.slow
    def test_it_is_loaded_only_when_asked_for_and_is_light(self):
        code = """
            import sys, clrs_data
            print("clrs_data.compat" in sys.modules)
            import clrs_data.compat
            print({"tensorflow", "clrs", "torch"} & sys.modules.keys())
        """
        self.assertEqual(child.run(code), "False\nset()\n")


if __name__ == "__main__":
    absltest.main()
