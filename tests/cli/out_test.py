"""`--out` and `--overwrite` mean the same in every subcommand."""

import contextlib
import gzip
import os
import pathlib

from absl.testing import absltest, parameterized

from tests import disk, temporary
from tests.cli.cli_test import run

TEXT, TRACE, SHOW = "text minimum --lengths 4 --count 2", "trace minimum in.json", "show minimum"


class OutTest(parameterized.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(temporary.folder(self)))
        pathlib.Path("in.json").write_text('{"key": [3, 1]}')
        self.out = pathlib.Path("out.png")

    def written_by(self, line):
        self.assertEqual(run(*line.split(), "--out", "plain")[0], 0)
        return pathlib.Path("plain").read_text()

    @parameterized.parameters(TEXT, TRACE)
    def test_a_dash_is_standard_output(self, line):
        self.assertEqual(run(*line.split(), "--out", "-")[:2], (0, self.written_by(line)))
        self.assertFalse(pathlib.Path("-").exists())

    @parameterized.product(line=[TEXT, TRACE], name=["out.gz", "OUT.GZ"])
    def test_a_name_that_ends_in_gz_is_gzipped(self, line, name):
        run(*line.split(), "--out", name)
        unpacked = gzip.decompress(pathlib.Path(name).read_bytes())
        self.assertEqual(unpacked.decode(), self.written_by(line))

    def test_a_picture_needs_a_file(self):
        self.assertIn("cannot go to standard output", run(*SHOW.split(), "--out", "-")[2])

    @disk.posix_only
    @parameterized.product(line=[TEXT, TRACE], flags=["/dev/stdout", "link --overwrite"])
    def test_dev_stdout_is_appended_to(self, line, flags):
        pathlib.Path("link").symlink_to("/dev/stdout")
        self.out.write_text("earlier\n")
        with self.out.open("a") as file, contextlib.ExitStack() as restore:
            restore.callback(os.close, original := os.dup(1))
            restore.callback(os.dup2, original, 1)
            os.dup2(file.fileno(), 1)
            status, _, errors = run(*line.split(), "--out", *flags.split())
        self.assertEqual(status, 0, errors)
        self.assertEqual(self.out.read_text(), "earlier\n" + self.written_by(line))

    @disk.posix_only
    @parameterized.parameters(TEXT, TRACE)
    def test_overwrite_keeps_the_mode(self, line):
        self.out.touch(0o600)
        run(*line.split(), "--out", self.out, "--overwrite")
        self.assertEqual(
            (disk.mode(self.out), self.out.read_text()), (0o600, self.written_by(line))
        )

    @parameterized.parameters(TEXT, TRACE, SHOW)
    def test_what_is_there_is_not_lost(self, line):
        self.out.write_text("old")
        self.assertIn("pass --overwrite", run(*line.split(), "--out", self.out)[2])
        self.assertEqual(self.out.read_text(), "old")
        self.assertIn("is a folder", run(*line.split(), "--out", ".", "--overwrite")[2])


if __name__ == "__main__":
    absltest.main()
