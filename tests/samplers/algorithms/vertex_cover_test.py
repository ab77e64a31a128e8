"""vertex_cover: rounds by hand, its bound against an exact solver, and which covers are valid."""

import itertools

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy import optimize

import clrs_data as cd
from tests import probes

PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def lightest(A, w):
    ends = np.eye(len(w))[np.argwhere(np.triu(A))].sum(1)
    covered = optimize.LinearConstraint(ends, lb=1)
    return optimize.milp(w, constraints=covered, integrality=1, bounds=(0, 1)).fun


def rounds(A, w):
    """The paper's three steps, an edge at a time."""
    r, cover, edges = w.copy(), np.zeros(len(w), bool), np.argwhere(np.triu(A))
    rows = [(r.copy(), np.zeros(A.shape), cover.copy())]
    while len(live := edges[~cover[edges].any(1)]):
        degree, delta = np.bincount(live.ravel(), minlength=len(w)), np.zeros(A.shape)
        for u, v in live:
            delta[u, v] = delta[v, u] = min(r[u] / degree[u], r[v] / degree[v])
        r -= delta.sum(1)
        cover |= r <= 0.1 * w
        rows.append((r.copy(), delta, cover.copy()))
    return [np.array(each) for each in zip(*rows, strict=True)]


class VertexCoverTest(parameterized.TestCase):
    def test_a_path_by_hand(self):
        found = probes.arrays(cd.trace("vertex_cover", A=PATH, w=[1, 4, 8]))
        self.assertEqual(found["r"][:, 0].tolist(), [[1, 4, 8], [0, 1, 6], [0, 0, 5]])
        self.assertEqual(found["delta"][:, 0, 1].tolist(), [[0, 0, 0], [1, 0, 2], [0, 0, 1]])
        self.assertEqual(found["live"][:, 0, 1].tolist(), [[1, 0, 1], [0, 0, 1], [0, 0, 0]])
        self.assertEqual(found["cover_h"][:, 0].tolist(), [[0, 0, 0], [1, 0, 0], [1, 1, 0]])

    @parameterized.parameters(
        ([[0, 1], [1, 0]], [0.9, 1], [1, 1]),  # Just a tenth is left.
        ([[0, 1], [1, 0]], [0.89, 1], [1, 0]),
        ([[1, 0], [0, 0]], [1, 1], [1, 0]),
        ([[0, 0], [0, 0]], [1, 1], [0, 0]),
    )
    def test_small_cases(self, A, w, cover):
        self.assertEqual(cd.trace("vertex_cover", A=A, w=w).outputs[0].data.tolist(), [cover])

    def test_a_negative_weight_is_refused(self):
        with self.assertRaisesRegex(ValueError, r"w\[1\] is -4"):
            cd.trace("vertex_cover", A=PATH, w=[1, -4, 8])

    @parameterized.parameters(False, True)
    def test_each_node_needs_a_weight(self, sparse):
        with self.assertRaisesRegex(ValueError, "numbers of nodes differ"):
            cd.trace("vertex_cover", A=PATH, w=[1], sparse=sparse)

    def test_any_cover_that_is_no_heavier_is_valid(self):
        covers = np.array(list(itertools.product([0.0, 1.0], repeat=3)))
        batch = cd.trace("vertex_cover", A=PATH, w=[[1, 4, 8]] * 8)
        valid = np.asarray(cd.is_valid("vertex_cover", batch, {"cover": covers}))
        self.assertEqual(covers[valid].tolist(), [[0, 1, 0], [1, 1, 0]])

    def check_rounds_and_bound(self, batch):
        hints, ratios = probes.arrays(batch), []
        for lane, sample in enumerate(probes.samples(batch)):
            self.assertFalse(np.diagonal(sample.A).any())
            expected = dict(zip(("r", "delta", "cover_h"), rounds(sample.A, sample.w), strict=True))
            self.assertLen(expected["r"], batch.features.lengths[lane])
            for name, rows in expected.items():
                np.testing.assert_allclose(hints[name][: len(rows), lane], rows, atol=1e-5)
            if sample.A.any():
                ratios.append(sample.w @ sample.cover / lightest(sample.A, sample.w))
        self.assertBetween(min(ratios), 1 - 1e-6, 2 / 0.9)
        self.assertBetween(max(ratios), 1.1, 2 / 0.9)

    def test_the_rounds_and_the_bound(self):
        self.check_rounds_and_bound(cd.build_sampler("vertex_cover", 48, 9, seed=0)[0].next())

    @parameterized.parameters(16, 32, 64)
    @pytest.mark.slow
    def test_on_the_papers_graphs(self, n):
        task = cd.make("vertex_cover", n, graph="barabasi_albert", m=range(1, 10))
        self.check_rounds_and_bound(task.sample(jax.random.key(0), 16))


if __name__ == "__main__":
    absltest.main()
