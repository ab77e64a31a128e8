"""dm-clrs's models learn the same from our data as from its own."""

import itertools

import clrs
import jax
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests.reference.parity_test import pipeline


def losses(library, name, chunk_length):
    spec, stream = pipeline(library, name, chunk_length)
    first = next(stream)
    settings = {
        "spec": [spec],
        "dummy_trajectory": [first],
        "processor_factory": clrs.get_processor_factory("mpnn", use_ln=True, nb_triplet_fts=0),
        "hidden_dim": 8,
        "encode_hints": True,
    }
    if chunk_length:
        model, indices = clrs.models.BaselineModelChunked(**settings), (0, 0)
        model.init([[first.features]], seed=0)
    else:
        model, indices = clrs.models.BaselineModel(**settings), 0
        model.init([first.features], seed=0)
    return [
        float(model.feedback(jax.random.PRNGKey(0), batch, indices))
        for batch in itertools.islice(stream, 6)
    ]


class ModelsTest(parameterized.TestCase):
    @parameterized.product(name=["bfs", "insertion_sort", "kmp_matcher"], chunk_length=[None, 5])
    def test_losses(self, name, chunk_length):
        ours, theirs = losses(cd, name, chunk_length), losses(clrs, name, chunk_length)
        self.assertTrue(np.isfinite(ours).all())
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


if __name__ == "__main__":
    absltest.main()
