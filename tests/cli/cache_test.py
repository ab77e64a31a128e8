import itertools
import os
import warnings
from unittest import mock

import jax
import platformdirs
from absl.testing import absltest, parameterized
from jax.experimental.compilation_cache import compilation_cache

from clrs_data._cli import _COMMANDS, _cache, main
from tests import disk, temporary

FOLDER, THRESHOLD = "jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"
_constants = itertools.count()


def compile_a_new_program(_=None):
    constant = next(_constants)
    jax.jit(lambda x: x + constant)(1)


class CacheTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.root = temporary.folder(self)
        self.ours = self.root / "ours"
        self.addCleanup(compilation_cache.reset_cache)
        self.set(FOLDER, None)
        self.set(THRESHOLD, 1.0)
        self.set("jax_enable_compilation_cache", True)
        self.enterContext(mock.patch.dict(os.environ))
        os.environ.pop(THRESHOLD.upper(), None)
        self.enterContext(
            mock.patch.object(platformdirs, "user_cache_dir", return_value=str(self.ours))
        )
        self.enterContext(mock.patch.object(_cache, "_OUR_SECONDS", 0))  # On any machine.
        self.command = self.enterContext(
            mock.patch.object(_COMMANDS["list"], "run", side_effect=compile_a_new_program)
        )

    def set(self, name, value):
        self.addCleanup(jax.config.update, name, getattr(jax.config, name))
        jax.config.update(name, value)
        compilation_cache.reset_cache()

    def entries(self):
        return list(self.ours.glob("*-cache"))

    def test_programs_are_kept_only_while_the_command_runs(self):
        compile_a_new_program()
        before = dict(jax.config.values)
        self.assertEqual(main(["list"]), 0)
        self.assertLen(self.entries(), 1)
        self.assertEqual(jax.config.values, before)
        jax.config.update(THRESHOLD, 0)
        compile_a_new_program()
        self.assertLen(self.entries(), 1)

    @parameterized.parameters(([], 1), (["--no-cache"], 0))
    def test_the_users_folder_wins(self, flags, kept):
        self.set(FOLDER, str(self.root / "theirs"))
        self.assertEqual(main(["list", *flags]), 0)
        self.assertLen(list(self.root.glob("theirs/*")), kept)
        self.assertFalse(self.ours.exists())
        self.assertTrue(jax.config.jax_enable_compilation_cache)

    def test_the_users_threshold_wins(self):
        self.set(THRESHOLD, 1000.0)
        main(["list"])
        self.assertEmpty(list(self.root.glob("ours/*-cache")))

    def test_no_cache_writes_nothing(self):
        self.assertEqual(main(["list", "--no-cache"]), 0)
        self.assertFalse(self.ours.exists())

    def test_a_folder_that_cannot_be_made_is_passed_over_in_silence(self):
        self.ours.write_text("A file is in the way.")
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.assertEqual(main(["list"]), 0)
        self.assertEmpty(caught)

    def test_a_truncated_entry_is_replaced(self):
        self.command.side_effect = lambda _: jax.jit(lambda x: x * 3)(1) and None
        main(["list"])
        (entry,) = self.entries()
        entry.write_bytes(entry.read_bytes()[:100])
        self.assertEqual(main(["list"]), 0)
        self.assertGreater(entry.stat().st_size, 100)

    def test_other_warnings_are_still_shown(self):
        self.command.side_effect = lambda _: warnings.warn("Mind.", stacklevel=1)
        self.assertWarnsRegex(UserWarning, "Mind", main, ["list"])

    def test_the_entry_used_longest_ago_goes_at_the_limit(self):
        main(["list"])
        (oldest,) = self.entries()
        with mock.patch.object(_cache, "_MOST_BYTES", int(2.5 * oldest.stat().st_size)):
            main(["list"])
            main(["list"])
        self.assertLen(self.entries(), 2)
        self.assertFalse(oldest.exists())

    def test_an_entry_without_its_time_does_not_stop_saving_for_good(self):
        self.ours.mkdir(0o700)
        (self.ours / "killed-cache").touch()
        main(["list"])
        main(["list"])
        self.assertEqual([entry.name[:3] for entry in self.entries()], ["jit"])

    @disk.posix_only
    def test_it_is_private_whatever_the_umask(self):
        self.addCleanup(os.umask, os.umask(0))
        platformdirs.user_cache_dir.return_value = str(self.ours / "inner")
        main(["list"])
        self.assertEqual([disk.mode(self.ours), disk.mode(self.ours / "inner")], [0o700, 0o700])

    @parameterized.parameters((0o777, 0o600, False), (0o755, 0o664, False), (0o700, 0o664, True))
    @disk.posix_only
    def test_what_others_could_have_written_is_not_run(self, folder_mode, mode, kept):
        self.ours.mkdir()
        (entry := self.ours / "planted-cache").touch()
        entry.chmod(mode)
        self.ours.chmod(folder_mode)
        self.command.side_effect = lambda _: self.assertEqual(entry.exists(), kept)
        self.assertEqual((main(["list"]), disk.mode(self.ours)), (0, 0o700))

    @disk.posix_only
    def test_another_users_folder_is_not_used(self):
        with mock.patch.object(os, "geteuid", return_value=os.geteuid() + 1):
            main(["list"])
        self.assertEmpty(self.entries())

    def test_settings_are_restored_after_an_interruption(self):
        self.command.side_effect = KeyboardInterrupt
        self.assertEqual(main(["list"]), 130)
        self.assertIsNone(jax.config.jax_compilation_cache_dir)


if __name__ == "__main__":
    absltest.main()
