"""CLRS-Text against dm-clrs, byte for byte."""

import json

import clrs
import pytest
from absl.testing import parameterized
from clrs._src.clrs_text import clrs_utils, huggingface_generators

import clrs_data as cd
from clrs_data import clrs_text


@pytest.mark.slow
@pytest.mark.optimized
class TextTest(parameterized.TestCase):
    def assert_same_records(self, *arguments):
        ours = clrs_text.clrs_generator(*arguments)
        theirs = huggingface_generators.clrs_generator(*arguments)
        self.assertEqual(list(map(json.dumps, ours)), list(map(json.dumps, theirs)))

    @parameterized.product(name=sorted(cd.SPECS), use_hints=[False, True])
    def test_generator(self, name, use_hints):
        for seed, decimals in enumerate([3, None, 1, 6, 0]):
            self.assert_same_records({name: [7]}, 7, use_hints, seed, decimals)

    def test_mixture_over_several_batches(self):
        mixture = {"minimum": [4, 4], "bfs": [5], "segments_intersect": [9]}
        self.assert_same_records(mixture, 1200, True, 81)

    @parameterized.parameters("bubble_sort", "jarvis_march")
    def test_trajectories_that_outgrow_the_first_buffer(self, name):
        self.assert_same_records({name: [24]}, 3, True)

    @parameterized.parameters(sorted(cd.SPECS))
    def test_each_sample_of_a_padded_batch(self, name):
        options = {"length": 7, "seed": 5, "track_max_steps": False}
        batch = clrs.build_sampler(name, -1, **options)[0].next(4)
        singles, _ = clrs.build_sampler(name, -1, **options)
        for index in range(4):
            single = singles.next(1)
            for use_hints in (False, True):
                self.assertEqual(
                    clrs_text.format_clrs_example(name, batch, use_hints, index=index),
                    clrs_utils.format_clrs_example(name, single, use_hints),
                )
