"""A URL is refused wherever a path is taken, and nothing is written."""

import contextlib
import pathlib

from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import records
from clrs_data._files import local_path
from tests import temporary
from tests.cli.cli_test import run

URL = "gs://bucket/x.png"


class UrlsTest(parameterized.TestCase):
    def setUp(self):
        folder = temporary.folder(self)
        self.enterContext(contextlib.chdir(folder))
        self.addCleanup(lambda: self.assertEmpty(list(folder.iterdir())))

    @parameterized.parameters(
        ("s3://bucket",),
        ("HDFS:///x",),
        ("file:///x",),
        (b"gs://x",),
        ("gs:\\bucket",),
        ("simplecache::s3://x",),
    )
    def test_urls(self, name):
        self.assertRaisesRegex(ValueError, "is a URL", local_path, name)

    @parameterized.parameters(
        "C:/x", "C://x", "c:\\x", "run:1/x", "./gs://x", "/gs://x", "a/gs://x"
    )
    def test_local_paths(self, name):
        self.assertEqual(local_path(name), pathlib.Path(name))

    @parameterized.product(
        call=[
            lambda path: cd.save_dataset(path, "bfs", "val"),
            lambda path: cd.create_dataset(path, "bfs", "val", 1),
            lambda path: cd.create_chunked_dataset(path, "bfs", "val", 1, 1),
            lambda path: cd.FolderSource(path, "bfs", "val"),
            lambda path: records.TextLineDataset(["local", path]),
            lambda path: records.FixedLengthRecordDataset(path, 1),
            records.TFRecordDataset,
            records.TFRecordWriter,
            records.read_signatures,
        ],
        kind=[str, pathlib.Path],
    )
    def test_the_library(self, call, kind):
        self.assertRaisesRegex(ValueError, "is a URL.*local copy", call, kind(URL))

    @parameterized.parameters(
        "build {} --algorithms bfs --splits val",
        "diff {} .",
        "diff . {}",
        "trace bfs {}",
        "trace bfs - --out {}",
        "text bfs --out {}",
        "show bfs --out {}",
    )
    def test_the_command(self, line):
        status, _, errors = run(*line.format(URL).split())
        self.assertEqual(status, 2)
        self.assertIn(f"{URL} is a URL", errors)


if __name__ == "__main__":
    absltest.main()
