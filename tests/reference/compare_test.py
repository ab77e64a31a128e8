"""Comparison of our containers with dm-clrs's own."""

import clrs
import numpy as np
import pytest
from absl.testing import absltest

from clrs_data._checking._compare import compare_trees
from clrs_data.specs import DataPoint, Features, FeaturesChunked, Feedback
from clrs_data.specs._vocabulary import dtype_of

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def converted(probes):
    return tuple(
        DataPoint(p.name, p.location, p.type_, p.data.astype(dtype_of(p.type_))) for p in probes
    )


class CompareWithReferenceTest(absltest.TestCase):
    def setUp(self):
        self.sampler, _ = clrs.build_sampler("bellman_ford", num_samples=4, length=5, seed=0)

    def test_whole(self):
        theirs = self.sampler.next()
        (inputs, hints, lengths), outputs = theirs
        features = Features(converted(inputs), converted(hints), lengths.astype(np.int32))
        ours = Feedback(features, converted(outputs))
        compare_trees(ours, theirs, check_dtypes=False)
        with self.assertRaisesRegex(ValueError, "dtype float32 != float64"):
            compare_trees(ours, theirs)
        ours.outputs[0].data[1, 2] += 1
        with self.assertRaisesRegex(ValueError, r"outputs\[0\]\(pi\): index \[1, 2\]"):
            compare_trees(ours, theirs, check_dtypes=False)

    def test_chunked(self):
        theirs = next(clrs.chunkify(iter(self.sampler.next, None), 3))
        (inputs, hints, is_first, is_last), outputs = theirs
        features = FeaturesChunked(converted(inputs), converted(hints), is_first, is_last)
        compare_trees(Feedback(features, converted(outputs)), theirs, check_dtypes=False)
