import contextlib
import io
import shutil
from unittest import mock

from absl.testing import parameterized

from clrs_data import CLRS_30_ALGS, create_dataset, records
from clrs_data._cli import main
from clrs_data._storage import ShardedSplit, _order, writing
from tests import shared_data, temporary
from tests.storage import small
from tests.storage.small import NAME

SMALL = ["--algorithms", NAME, "--splits", "val", "--length", 3, "--num-samples", 4]


def run(*arguments, on_terminal=True):
    """The exit status, and all that was printed."""
    text = io.StringIO()
    text.isatty = lambda: on_terminal
    with contextlib.redirect_stdout(text), contextlib.redirect_stderr(text):
        return main(list(map(str, arguments))), text.getvalue()


class CommandTest(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)

    def assert_gives(self, status, message, *arguments):
        result = run(*arguments)
        self.assertEqual(result[0], status, result[1])
        self.assertRegex(result[1], message)


class BuildTest(CommandTest):
    def test_build_rerun_and_overwrite(self):
        self.assert_gives(0, "1 built, 0 already", "build", self.root, *SMALL)
        self.assert_gives(0, "0 built, 1 already", "build", self.root, *SMALL)
        self.assert_gives(2, "seed was 2 and is 9", "build", self.root, *SMALL, "--seed", 9)
        self.assert_gives(0, "1 built", "build", self.root, *SMALL, "--overwrite")
        self.assert_gives(0, "Equal: 4 samples", "diff", self.root, small.STORED)

    def test_a_log_gets_no_progress_bar(self):
        _, printed = run("build", self.root, *SMALL, on_terminal=False)
        self.assertEqual(printed, f"{self.root}: 1 built, 0 already there.\n")

    def test_shares_make_up_the_benchmark(self):
        built = []
        for share in ("1/3", "2/3", "3/3"):
            with mock.patch.object(writing, "build") as build:
                run("build", self.root, "--share", share)
            names = [call.args[0].parent.name for call in build.call_args_list]
            self.assertLen([name for name in names if name.endswith("_test")], 10)
            built += names
        splits = ("train", "val", "test")
        self.assertCountEqual(built, [f"{a}_{split}" for a in CLRS_30_ALGS for split in splits])

    def test_shares_deal_out_the_shards_of_all_splits_in_turn(self):
        options = ["--algorithms", "bfs(length=6, graph=tree)", "--splits", "train", "val"]
        alone = ["build", self.root / "alone", *options, "--num-samples", 40]
        parts = ["build", self.root / "parts", *options, "--num-samples", 40, "--shards", 2]
        self.assert_gives(0, "nothing to do, since", *parts, "--share", "5/5")
        self.assert_gives(0, "2 built, 0 already.* 2 still", *parts, "--share", "1/3")
        self.assert_gives(0, "nothing to do: 0 built, 2 already", *parts, "--share", "1/3")
        self.assert_gives(0, "2 built", *alone)
        self.assert_gives(2, "1 of its 2 shards are missing", "diff", alone[1], parts[1])
        self.assert_gives(2, "shards was 2 and is 3", *parts, "--shards", 3)
        self.assert_gives(0, "1 built", *parts, "--share", "2/3")
        self.assert_gives(0, "1 built, 0 already there.$", *parts, "--share", "3/3")
        self.assert_gives(0, "Equal: 80 samples", "diff", alone[1], parts[1])

    def test_a_split_that_awaits_its_turn_is_not_taken_for_the_benchmarks(self):
        tasks = ["bfs(length=6)", "minimum(length=6)"]
        with mock.patch.object(ShardedSplit, "build", side_effect=OSError("No space")):
            self.assert_gives(
                2, "No space", "build", self.root, "--algorithms", *tasks, "--shards", 2
            )
        with self.assertRaisesRegex(ValueError, "2 of its 2 shards are missing"):
            create_dataset(self.root, "minimum", "val", 1)

    def test_a_conflict_stops_it_before_any_work(self):
        small.save(self.root)
        self.assert_gives(2, "was built with", "build", self.root)
        self.assertLen(list(self.root.glob("*/*")), 1)

    @parameterized.parameters(
        (["--share", "0/2"], "from 1 to N"),
        (["--share", "3/2"], "from 1 to N"),
        (["--share", "half"], "from 1 to N"),
        (["--algorithms", "bfs", "dsf"], "Did you mean 'dfs'"),
        (["--length", 2], "length"),
        (["--algorithms", "bfs", "--shards", 2], r"cannot be cut.*'bfs\(length=16\)'"),
        (["--algorithms", "bfs(length=4)", "--shards", 0], "shards must be"),
        (["--seed", 1], "would share samples"),
    )
    def test_bad_arguments(self, arguments, message):
        self.assert_gives(2, message, "build", self.root, *arguments)
        self.assertEmpty(list(self.root.iterdir()))


class DiffTest(CommandTest):
    def test_ours_equals_dm_clrs(self):
        theirs = shared_data.path("tfds_clrs")
        run("build", self.root, "--algorithms", "bfs", NAME, "--splits", "val")
        self.assert_gives(0, "Equal: 64 samples", "diff", self.root, theirs)

    def test_sharding_is_no_difference(self):
        with mock.patch.object(_order, "SHARD_BYTES", 6000):
            sharded = small.save(self.root / "a")
        self.assertLen(list(sharded.glob("*tfrecord*")), 2)
        self.assert_gives(0, "Equal: 40", "diff", sharded, small.save(self.root / "b").parent)

    def test_the_first_difference_is_named(self):
        root, folder = small.copy_of_stored(self)
        (shard,) = folder.glob("*tfrecord*")
        samples = list(records.TFRecordDataset(shard).map(records.parse_example))
        for sample in samples[2:]:
            sample["input_A"][5] = 7
        with records.TFRecordWriter(shard) as writer:
            for sample in samples:
                writer.write(records.serialize_example(sample))
        message = r"bellman_ford_val: record 2: .*input_A.*index \[1, 2\]: 7.0 != "
        self.assert_gives(1, message, "diff", root, small.STORED)

    def test_other_differences(self):
        root, folder = small.copy_of_stored(self)
        self.assert_gives(1, "4 samples != 40", "diff", folder, small.save(self.root))
        with small.edited(folder / "features.json") as document:
            del document["featuresDict"]["features"]["hint_d"]
        self.assert_gives(1, "hint_d: shape absent != ", "diff", root, small.STORED)
        shutil.copytree(folder.parent, folder.parent.with_name("bfs_val"))
        self.assert_gives(1, f"bfs_val: only in {root}", "diff", small.STORED, root)

    def test_bad_input(self):
        root, folder = small.copy_of_stored(self)
        self.assert_gives(2, "holds no dataset", "diff", self.root, self.root)
        self.assert_gives(2, "holds no dataset", "diff", root, self.root / "absent")
        self.assert_gives(2, "two of a kind", "diff", root, folder)
        (shard,) = folder.glob("*tfrecord*")
        shard.write_bytes(shard.read_bytes()[:-9] + b"damaged!!")
        self.assert_gives(2, "fails its checksum", "diff", root, small.STORED)
