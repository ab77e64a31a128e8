"""A folder of shards, with shards of a few bytes."""

import concurrent.futures
import contextlib
import functools
import json
import pathlib
import shutil
import threading

import hypothesis
import jax
import pytest
from absl.testing import absltest, parameterized
from hypothesis import strategies

from clrs_data._files import Outcome, ShardedFolder, Share, missing_shards
from clrs_data.samplers.runtime import uses_x64
from tests import child, disk, temporary

COUNT = 5


def sharded(path, count=COUNT, **arguments):
    return ShardedFolder(path, {"seed": 0} | arguments, count, "part", ".txt", "manifest.json")


def write_shard(number, path):
    path.write_text("x" * (number + 1))
    return {"letters": number + 1}


def write_manifest(summaries, folder):
    (folder / "manifest.json").write_text(json.dumps(summaries))
    (folder / "notes.txt").write_text("Beside the manifest.")


def build(path, write=write_shard, **options):
    return sharded(path).build(write, write_manifest, **options)


def forbidden(*arguments):
    raise AssertionError("It was done already.")


class ShardsTest(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)
        self.folder = self.root / "out"

    def assert_as_built_alone(self, folder):
        build(self.root / "alone")
        self.assertEqual(disk.tree(folder), disk.tree(self.root / "alone"))

    def test_the_files(self):
        written = []
        self.assertEqual(build(self.folder, progress=written.append), Outcome(COUNT, 0, 0))
        self.assertEqual(written, list(range(COUNT)))
        self.assertEqual((self.folder / "part-00002-of-00005.txt").read_text(), "xxx")
        summaries = json.loads((self.folder / "manifest.json").read_text())
        self.assertEqual(summaries, [{"letters": number + 1} for number in range(COUNT)])
        self.assertLen(list(self.folder.glob("[!.]*")), COUNT + 2)

    @parameterized.parameters(([2, 1],), ([3, 1, 2],), ([7, 1, 2, 3, 4, 6, 5],))
    def test_the_last_share_completes_the_folder(self, order):
        for number in order:
            self.assertFalse((self.folder / "manifest.json").exists())
            outcome = build(self.folder, share=(number, len(order)))
            self.assertEqual(missing_shards(self.folder), (outcome.missing, COUNT))
        self.assert_as_built_alone(self.folder)

    def test_what_a_run_says(self):
        said = [str(build(self.folder, share=share)) for share in [(9, 9), (1, 2), (1, 2), None]]
        self.assertRegex(said[0], "nothing to do.*more shares than shards.*5 still to build")
        self.assertRegex(said[1], "^3 built, 0 already there.*2 still to build")
        self.assertRegex(said[2], "nothing to do.*3 already there")
        self.assertEqual(said[3], "2 built, 3 already there.")

    def test_a_rerun_writes_nothing(self):
        build(self.folder)
        self.assertEqual(sharded(self.folder).build(forbidden, forbidden), Outcome(0, COUNT, 0))

    def test_a_rerun_replaces_what_was_lost(self):
        build(self.folder)
        (self.folder / "part-00001-of-00005.txt").unlink()
        (self.folder / "part-00002-of-00005.txt").write_text("x")
        (self.folder / ".shards/shard-00003.json").write_text("{")
        (self.folder / "manifest.json").unlink()
        self.assertEqual(build(self.folder), Outcome(3, 2, 0))
        self.assert_as_built_alone(self.folder)

    def test_shares_in_folders_that_are_merged(self):
        for number in (1, 2):
            build(self.root / str(number), share=(number, 2))
            shutil.copytree(self.root / str(number), self.folder, dirs_exist_ok=True)
        build(self.folder, forbidden)
        self.assert_as_built_alone(self.folder)

    def test_merged_folders_of_different_arguments_are_refused(self):
        for number in (1, 2):
            own = sharded(self.root / str(number), seed=number)
            own.build(write_shard, write_manifest, share=(number, 2))
            shutil.copytree(own.path, self.folder, dirs_exist_ok=True)
        before = disk.tree(self.folder)
        for seed in (1, 2):
            with self.assertRaisesRegex(FileExistsError, f"merged .* seed was .* and is {seed}"):
                sharded(self.folder, seed=seed).build(write_shard, write_manifest)
        self.assertEqual(disk.tree(self.folder), before)

    @parameterized.parameters(({"seed": 1}, "seed was 0 and is 1"), ({"count": 6}, "shards was 5"))
    def test_other_arguments_are_refused(self, changes, message):
        build(self.folder, share=(1, 2))
        before = disk.tree(self.folder)
        with self.assertRaisesRegex(FileExistsError, message):
            sharded(self.folder, **changes).build(forbidden, forbidden)
        self.assertEqual(disk.tree(self.folder), before)

    def test_other_files_are_refused(self):
        (self.root / "thesis.tex").write_text("Mine.")
        self.assertRaisesRegex(FileExistsError, "other files.*thesis.tex", build, self.root)
        self.assertRaisesRegex(FileExistsError, "is a file", build, self.root / "thesis.tex")
        self.assertEqual(disk.tree(self.root), {"thesis.tex": b"Mine."})

    def test_format_version_1(self):
        build(self.folder)
        (record,) = self.folder.glob(".shards/arguments/*.json")
        arguments = {"seed": 0, "shards": 5, "file": "part-00000-of-00005.txt"}
        expected = {"format_version": 1, "arguments": arguments}
        self.assertEqual(json.loads(record.read_text()), expected)
        record.write_text(json.dumps(expected | {"format_version": 2}))
        self.assertRaisesRegex(ValueError, "Upgrade clrs-data", build, self.folder)

    @parameterized.parameters(
        ({"share": (0, 2)}, ValueError, "i of share"),
        ({"share": (3, 2)}, ValueError, "i of share"),
        ({"share": "1/2"}, TypeError, r"must be \(i, n\)"),
        ({"executor": 4}, TypeError, "get_executor"),
    )
    def test_bad_options_write_nothing(self, options, error, message):
        self.assertRaisesRegex(error, message, build, self.folder, **options)
        self.assertFalse(self.folder.exists())

    def test_a_failed_shard_leaves_nothing_of_itself(self):
        def fail_at_two(number, path):
            summary = write_shard(number, path)
            if number == 2:
                raise OSError("No space left on device")
            return summary

        self.assertRaisesRegex(OSError, "No space", build, self.folder, fail_at_two)
        self.assertEmpty(list(self.folder.rglob("*00002*")))
        self.assertEqual(build(self.folder), Outcome(3, 2, 0))

    @parameterized.parameters((1, 2), (2, 2), (1, 1))
    def test_a_run_that_starts_and_ends_while_a_shard_is_half_written(self, *share):
        def interrupted(number, path):
            with path.open("w") as file:
                build(self.folder, share=share)
                file.write("x" * (number + 1))
            return {"letters": number + 1}

        build(self.folder, interrupted, share=(1, 2))
        build(self.folder, share=(2, 2))
        self.assert_as_built_alone(self.folder)

    def test_two_shares_finish_at_once(self):
        both = threading.Barrier(2)

        def together(summaries, folder):
            both.wait(child.PATIENCE)
            write_manifest(summaries, folder)

        build(self.folder)
        (self.folder / "manifest.json").unlink()
        finish = functools.partial(sharded(self.folder).build, forbidden, together)
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            self.assertEqual([each.missing for each in pool.map(finish, [(1, 2), (2, 2)])], [0, 0])
        self.assert_as_built_alone(self.folder)

    def test_a_late_run_adds_nothing_to_a_folder_that_was_begun_anew(self):
        def outlived(number, path):
            summary = write_shard(number, path)
            shutil.rmtree(self.folder)
            sharded(self.folder, seed=1).claim()
            return summary

        self.assertRaises(OSError, build, self.folder, outlived)
        self.assertEqual(missing_shards(self.folder), (COUNT, COUNT))

    def test_a_worker_that_cannot_see_the_folder(self):
        with self.assertRaisesRegex(FileNotFoundError, "all workers share"):
            sharded(self.folder).write(forbidden, [0], None, forbidden)

    def test_workers_get_an_absolute_path_and_the_callers_floats(self):
        def checked(number, path):
            self.assertTrue(path.is_absolute() and uses_x64())
            return write_shard(number, path)

        pool = self.enterContext(concurrent.futures.ThreadPoolExecutor(3))
        with contextlib.chdir(self.root), jax.enable_x64(True):
            build(pathlib.Path("out"), checked, executor=pool)
        self.assert_as_built_alone(self.folder)

    def test_a_survey_is_made_once_and_starts_with_the_shares_own(self):
        measured = []
        folder = sharded(self.folder)
        folder.claim()
        found = folder.survey(lambda number: measured.append(number) or -number, [3, 1], None)
        self.assertEqual(found, [0, -1, -2, -3, -4])
        self.assertEqual(measured[:2], [3, 1])
        self.assertEqual(folder.survey(forbidden, [0], None), found)

    @pytest.mark.slow
    @disk.posix_only
    def test_a_kill_before_each_rename(self):
        code = """
            import itertools, os, pathlib, signal, sys
            from tests.files.shards_test import build

            def die_at(last):
                renames = itertools.count(1)
                def hook(event, _):
                    if event == "os.rename" and next(renames) == last:
                        os.kill(os.getpid(), signal.SIGKILL)
                sys.addaudithook(hook)

            for last in itertools.count(1):
                if os.fork() == 0:
                    die_at(last)
                    build(pathlib.Path(sys.argv[1], f"killed{last}"))
                    os._exit(0)
                if not os.WIFSIGNALED(os.wait()[1]):
                    break
        """
        child.run(code, self.root)
        killed = list(self.root.iterdir())
        self.assertGreater(len(killed), 2 * COUNT)
        for folder in killed:
            for shard in folder.glob("part-*"):
                self.assertLen(shard.read_text(), int(shard.name[5:10]) + 1)
            build(folder)
            self.assert_as_built_alone(folder)

    @pytest.mark.slow
    @disk.posix_only
    def test_forked_workers_are_refused_and_spawned_ones_work(self):
        code = """
            import concurrent.futures, multiprocessing, sys
            import jax
            from tests.files.shards_test import build

            jax.devices()
            for method in ("fork", "spawn"):
                context = multiprocessing.get_context(method)
                with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
                    try:
                        print(build(sys.argv[1], executor=pool))
                    except ValueError as error:
                        print(error)
        """
        self.assertRegex(child.run(code, self.folder), "would hang.*'spawn'.*\n5 built")
        self.assert_as_built_alone(self.folder)


class ShareTest(absltest.TestCase):
    @hypothesis.given(strategies.lists(strategies.integers(1, 9)), strategies.integers(1, 12))
    def test_shares_of_several_folders_are_those_of_one_long_one(self, counts, of):
        for number in range(1, of + 1):
            share = Share.parse(f"{number}/{of}")
            found = []
            for place, count in enumerate(counts):
                start = sum(counts[:place])
                found += [start + shard for shard in share.after(start).shards(count)]
            self.assertEqual(found, list(range(number - 1, sum(counts), of)))


if __name__ == "__main__":
    absltest.main()
