"""Peak memory, each case in a process of its own."""

import pytest
from absl.testing import absltest, parameterized

from tests import child

GB = 10**9


@pytest.mark.slow
@pytest.mark.optimized
class MemoryTest(parameterized.TestCase):
    def test_the_largest_test_pool_stays_compact(self):
        code = """
            import jax, clrs_data as cd
            sampler, _ = cd.build_sampler("quickselect", 2048, 64, seed=3)
            for _ in range(20):
                jax.block_until_ready(sampler.next(32))
        """
        self.assertLess(child.peak_bytes(code), GB)

    def test_a_stream_holds_no_trajectory(self):
        code = """
            import jax, numpy as np, clrs_data as cd
            task = cd.make("bubble_sort", 512)
            state, ends = task.init_chunks(jax.random.key(0), 8), []
            for number in range(2046):
                state, chunk = task.next_chunk(state, 64)
                ends += list(64 * number + np.flatnonzero(np.asarray(chunk.features.is_last)[:, 0]))
            assert ends == [130_816], ends
        """
        self.assertLess(child.peak_bytes(code), GB)

    @parameterized.parameters("bfs", "dfs", "dijkstra", "mst_prim", "bellman_ford")
    def test_large_graphs(self, name):
        code = f"""
            import jax, clrs_data as cd
            key, task = jax.random.key(0), cd.make("{name}", 1600)
            jax.block_until_ready(task.sample(key, 8))
            jax.block_until_ready(task.next_chunk(task.init_chunks(key, 8), 4))
            jax.block_until_ready(cd.make("{name}", 4096).sample(key, 2, hints=False))
        """
        self.assertLess(child.peak_bytes(code), 4 * GB)


if __name__ == "__main__":
    absltest.main()
