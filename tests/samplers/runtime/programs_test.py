"""The bound on the programs that the library keeps."""

import collections
import pathlib
import unittest
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

from clrs_data.samplers.runtime import program, programs
from tests import child, compilations

MAPS = pathlib.Path("/proc/self/maps")


@program()
def add(x, *, amount):
    return x + amount


def maps():
    return MAPS.read_text().count("\n")


class ProgramsTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.multiple(programs, _kept=collections.OrderedDict(), FEWEST=2))

    def test_the_least_recently_used_goes_and_the_users_own_stay(self):
        self.enterContext(mock.patch.object(programs, "MOST", 3))
        own = jax.jit(lambda x: add(x, amount=-1))
        own(np.ones(1))
        for amount in (0, 1, 2, 0, 3, 4):
            self.assertEqual(add(np.ones(1), amount=amount), 1 + amount)
        with compilations.counted() as compiled:
            own(np.ones(1)), add(np.ones(1), amount=0), add(np.ones(1), amount=4)
            self.assertEmpty(compiled)
            add(np.ones(1), amount=1)
            self.assertLen(compiled, 1)

    @unittest.skipUnless(MAPS.exists(), "Only Linux limits memory maps.")
    def test_each_shape_counts_and_gives_its_maps_back(self):
        add(np.ones(1), amount=0)
        most = maps() + 40  # Each of these programs takes three or more.
        limit = int(programs._MAP_LIMIT.read_text())
        self.enterContext(mock.patch.object(programs, "SHARE_OF_MAPS", most / limit))
        for size in range(2, 42):
            jax.block_until_ready(add(np.ones(size), amount=1))
        self.assertBetween(len(programs._kept), 2, 30)
        self.assertLess(maps(), most + 30)

    @pytest.mark.optimized
    @pytest.mark.slow
    @unittest.skipUnless(MAPS.exists(), "Only Linux limits memory maps.")
    def test_the_shipped_floor_fits_a_nearly_full_process(self):
        code = """
            import mmap, pathlib, jax, clrs_data as cd
            from clrs_data.samplers.runtime import programs

            def maps():
                return pathlib.Path("/proc/self/maps").read_text().count("\\n")

            def chunk(length):
                task = cd.make("dfs", length)
                jax.block_until_ready(task.next_chunk(task.init_chunks(jax.random.key(0), 2), 2))
                return maps()

            room, used = 2500, chunk(4)
            limit = int(pathlib.Path("/proc/sys/vm/max_map_count").read_text())
            taken = [mmap.mmap(-1, 4096) for _ in range(limit - used - room)]  # They do not merge.
            full = maps()
            each = chunk(5) - full
            for length in range(6, 6 + room // each + 1):  # Kept, these would pass the limit.
                chunk(length)
            print(len(programs._kept))
        """
        self.assertEqual(child.run(code), "16\n")


if __name__ == "__main__":
    absltest.main()
