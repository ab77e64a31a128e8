import hypothesis
from absl.testing import parameterized
from hypothesis import strategies as st

from clrs_data._storage import _order


class OrderTest(parameterized.TestCase):
    def test_stored_order_is_that_of_dm_clrs_folders(self):
        self.assertEqual(
            _order.stored_order("val", 32)[:8].tolist(), [22, 15, 10, 28, 16, 19, 6, 29]
        )

    @hypothesis.given(st.integers(1, 5000), st.integers(0, 2**40))
    def test_shards_are_even(self, count, num_bytes):
        lengths = _order.shard_lengths(count, num_bytes)
        self.assertEqual(sum(lengths), count)
        self.assertBetween(min(lengths), max(max(lengths) - 1, 1), max(lengths))

    def test_interleave_takes_runs_of_sixteen(self):
        order = list(_order.interleave([range(20), range(100, 118)]))
        self.assertEqual(order, [*range(16), *range(100, 116), *range(16, 20), 116, 117])

    @hypothesis.given(st.lists(st.integers(0, 40), max_size=40))
    def test_interleave_keeps_each_shard_whole_and_in_order(self, lengths):
        shards = [[(shard, i) for i in range(length)] for shard, length in enumerate(lengths)]
        regrouped = sorted(_order.interleave(shards), key=lambda item: item[0])
        self.assertEqual(regrouped, [item for shard in shards for item in shard])
