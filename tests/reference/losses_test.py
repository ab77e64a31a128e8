import jax
import numpy as np
from absl.testing import absltest, parameterized
from clrs._src import decoders, losses

import clrs_data as cd
from clrs_data import supervision
from tests.scoring.scores_test import noise


def as_decoded(batch):
    """Noise. As in dm-clrs's decoder, a permutation's goes through its sinkhorn."""
    logits = noise(batch)
    for probe in (probe for probe in batch.outputs if probe.type_ == cd.Type.PERMUTATION_POINTER):
        logits[probe.name] = decoders.log_sinkhorn(logits[probe.name], 10, 0.1, True, None)
    return logits


class LossesTest(parameterized.TestCase):
    @parameterized.parameters(
        "bridges",
        "heapsort",
        "lcs_length",
        "floyd_warshall",
        "kmp_matcher",
        "edmonds_karp",
        "parallel_search",
    )
    def test_they_equal_dm_clrss(self, name):
        task = cd.make(name, 6, permutations=True)
        batch, n = task.sample(jax.random.key(0), 4), task.num_nodes
        chunk = next(cd.chunkify([batch] * 8, 8))
        with jax.numpy_rank_promotion("allow"):
            logits, theirs = as_decoded(batch), {}
            for probe in batch.outputs:
                theirs[probe.name] = losses.output_loss(probe, logits[probe.name], n)
            for probe in batch.features.hints if task.max_steps > 1 else ():
                theirs[probe.name] = losses.hint_loss(
                    probe, list(logits[probe.name][1:]), batch.features.lengths, n
                )
            cd.compare_trees(
                supervision.losses(batch, {k: logits[k] for k in theirs}), theirs, rtol=1e-4
            )
            logits, theirs = as_decoded(chunk), {}
            for probe in chunk.outputs:
                theirs[probe.name] = losses.output_loss_chunked(
                    probe, logits[probe.name], chunk.features.is_last, n
                )
            for probe in chunk.features.hints:
                theirs[probe.name] = losses.hint_loss_chunked(
                    probe, logits[probe.name], chunk.features.is_first, n
                )
            cd.compare_trees(supervision.losses(chunk, logits), theirs, rtol=1e-4)

    def test_sinkhorn(self):
        logits = np.random.default_rng(0).normal(size=(5, 5)).astype(np.float32)
        theirs = decoders.log_sinkhorn(jax.numpy.array(logits), 10, 0.1, True, None)
        np.testing.assert_allclose(np.exp(supervision.sinkhorn(logits)), np.exp(theirs), atol=1e-5)


if __name__ == "__main__":
    absltest.main()
