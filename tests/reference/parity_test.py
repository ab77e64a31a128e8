"""The same arguments and calls give dm-clrs's data."""

import copy
import functools
import itertools

import clrs
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import probes, seeded_cases

same = functools.partial(cd.compare_trees, check_dtypes=False, rtol=1.2e-7, atol=0)

RECIPE = {"p": tuple(0.1 + 0.1 * i for i in range(9)), "length_needle": -8}
OPTIONS = {
    "low": 0.5,
    "high": 3.0,
    "p": (0.9, 0.0, 1.0, 0.3),
    "length_2": 3,
    "length_needle": 2,
    "chars": 3,
    "max_deadline": 3,
    "k": 3,
    "eps": 0.2,
    "origin_x": 1.0,
    "origin_y": -2.0,
    "radius": 0.5,
    "collineararity_eps": 1e-3,
}
SMALLEST = {"kmp_matcher": 3, "naive_string_matcher": 3, "strongly_connected_components": 4}


def both(*args, **kwargs):
    return [library.build_sampler(*args, **kwargs)[0] for library in (cd, clrs)]


def batches(sampler, size):
    return map(sampler.next, itertools.repeat(size))


@pytest.mark.optimized
class SamplerTest(parameterized.TestCase):
    def test_constants(self):
        ordered = [
            [(name, list(spec.items())) for name, spec in each.SPECS.items()] for each in (cd, clrs)
        ]
        self.assertEqual(*ordered)
        self.assertEqual(cd.CLRS_30_ALGS, clrs.specs.CLRS_30_ALGS)
        for name in ("CLRS30", "CLRS_30_ALGS_SETTINGS", "ALGO_IDX_INPUT_NAME"):
            self.assertEqual(getattr(cd, name), getattr(clrs, name))
        for words in ("Stage", "Location", "Type", "OutputClass"):
            theirs = {k: v for k, v in vars(getattr(clrs, words)).items() if k.isupper()}
            self.assertEqual(dict(getattr(cd, words).__members__), theirs)

    @parameterized.product(name=list(cd.SPECS), case=list(seeded_cases.CASES))
    def test_the_stored_digests_are_dm_clrss(self, name, case):
        self.assertEqual(
            probes.digest(seeded_cases.pool(clrs, name, case)), seeded_cases.DIGESTS[name][case]
        )

    @parameterized.product(name=list(cd.SPECS), split=["train", "val", "test"])
    def test_the_benchmarks_configurations(self, name, split):
        count = 24 if split != "test" else 3
        ours, theirs = both(name, **{**cd.CLRS30[split], "num_samples": count})
        same(ours.next(), theirs.next())
        same(ours.next(count), theirs.next(count))

    @parameterized.product(name=list(cd.SPECS), decimals=[1, 2, 3])
    def test_truncation(self, name, decimals):
        ours, theirs = both(name, 40, 12, seed=decimals, truncate_decimals=decimals)
        same(ours.next(), theirs.next())

    @parameterized.parameters(*cd.SPECS)
    def test_each_distributions_options(self, name):
        ours, theirs = both(name, 40, length=7, seed=[1, 2], **OPTIONS)
        same(ours.next(), theirs.next())

    @parameterized.parameters(*cd.SPECS)
    def test_the_smallest_length(self, name):
        ours, theirs = both(name, 30, length=SMALLEST.get(name, 2), seed=5)
        same(ours.next(), theirs.next())

    @parameterized.parameters(*cd.SPECS)
    @pytest.mark.slow
    def test_on_the_fly_with_the_training_recipe(self, name):
        length = 17 if "matcher" in name else 5
        for track in (True, False):
            ours, theirs = both(name, -1, length=length, seed=6, track_max_steps=track, **RECIPE)
            for size in (16, 16, 3, 16):
                same(ours.next(size), theirs.next(size))

    @parameterized.parameters(
        ("quicksort", (6, -5.0, 5.0), {"truncate_decimals": 1}),
        ("quicksort", (6, 0.0, 100.0), {"truncate_decimals": -1}),
        ("quicksort", (6, 1.0, 1.0), {}),
        ("matrix_chain_order", (6, 2.0, 30.0), {}),
        ("dag_shortest_paths", (8, (0.7,), -1.0), {"truncate_decimals": 1}),
        ("dijkstra", (8, (0.7,), -2.0, -1.0), {}),
        ("segments_intersect", (0,), {"truncate_decimals": 1}),
        ("strongly_connected_components", (2, 2), {}),
        ("graham_scan", (20,), {"truncate_decimals": 2}),
    )
    def test_unusual_arguments(self, name, args, kwargs):
        ours, theirs = both(
            name, 2000 if name == "segments_intersect" else 60, *args, seed=7, **kwargs
        )
        same(ours.next(), theirs.next())

    @parameterized.parameters(128, 129)
    def test_hints_where_pointers_outgrow_a_byte(self, length):
        ours, theirs = (each.next() for each in both("bfs", 32, length, seed=4, p=(0.15,)))
        same(ours, theirs)
        hints = probes.arrays(theirs)
        self.assertEqual((hints["pi_h"].max(), hints["reach_h"].max()), (length - 1, 1))

    def test_padding_grows_at_the_same_batch(self):
        ours, theirs = both("quicksort", -1, 9, seed=0)
        first = theirs.max_steps
        for _ in range(8):
            same(ours.next(1000), theirs.next(1000))
            self.assertEqual(ours.max_steps, theirs.max_steps)
        self.assertGreater(theirs.max_steps, first)


def pipeline(library, name, chunk_length=None, enforce=True):
    sampler, spec = library.build_sampler(
        name, 40, length=17 if "matcher" in name else 6, seed=8, **RECIPE
    )
    stream = library.process_random_pos(batches(sampler, 4), np.random.RandomState(9))
    if "sort" not in name and name != "quickselect":
        spec, stream = library.process_pred_as_input(spec, stream)
    spec, stream = library.process_permutations(spec, stream, enforce)
    return spec, library.chunkify(stream, chunk_length) if chunk_length else stream


def noisy(probe, rng, data):
    """A prediction that is partly right."""
    data = np.asarray(data, float)
    wrong = rng.uniform(size=data.shape) < 0.3
    guess = rng.randint(3, size=data.shape) / (1 if probe.type_ == "pointer" else 2)
    return clrs.DataPoint(probe.name, probe.location, probe.type_, np.where(wrong, guess, data))


class PipelineTest(parameterized.TestCase):
    @parameterized.parameters(*cd.SPECS)
    def test_transforms_and_chunks(self, name):
        for chunk_length, enforce in ((None, False), (None, True), (3, True), (40, False)):
            (our_spec, ours), (their_spec, theirs) = (
                pipeline(each, name, chunk_length, enforce) for each in (cd, clrs)
            )
            self.assertEqual(list(our_spec.items()), list(their_spec.items()))
            agreed = cd.compare(ours, theirs, check_dtypes=False)
            self.assertLen(list(itertools.islice(agreed, 12)), 12)

    @parameterized.parameters("heapsort", "bfs", "lcs_length")
    def test_chunkify_takes_dm_clrss_own_batches(self, name):
        stream = list(itertools.islice(pipeline(clrs, name)[1], 30))
        theirs = clrs.chunkify(iter(copy.deepcopy(stream)), 7)
        for chunk in itertools.islice(cd.chunkify(stream, 7), 4):
            same(chunk, next(theirs))

    @parameterized.parameters(*cd.SPECS)
    def test_scores(self, name):
        ours, theirs = (next(pipeline(library, name)[1]) for library in (cd, clrs))
        rng = np.random.RandomState(0)
        outputs = {probe.name: noisy(probe, rng, probe.data) for probe in theirs.outputs}
        hints = theirs.features.hints
        steps = [
            {p.name: noisy(p, rng, p.data[t]) for p in hints} for t in range(1, len(hints[0].data))
        ]
        close = functools.partial(cd.compare_trees, check_dtypes=False, rtol=1e-5)
        close(cd.evaluate(ours.outputs, outputs), clrs.evaluate(theirs.outputs, outputs))
        close(
            cd.evaluate_hints(ours.features.hints, ours.features.lengths, steps),
            clrs.evaluate_hints(hints, theirs.features.lengths, steps),
        )


if __name__ == "__main__":
    absltest.main()
