import os

from absl.testing import parameterized

from clrs_data._files._atomic import atomic_path
from tests import temporary


def write_file(path):
    path.write_text("new")


def write_folder(path):
    path.mkdir()
    write_file(path / "inner")


class AtomicPathTest(parameterized.TestCase):
    def setUp(self):
        self.folder = temporary.folder(self)
        self.path = self.folder / "result"

    @parameterized.parameters(write_file, write_folder)
    def test_appears_at_the_end(self, write):
        with atomic_path(self.path) as path:
            write(path)
            self.assertFalse(self.path.exists())
        self.assertEqual(list(self.folder.iterdir()), [self.path])

    @parameterized.parameters(write_file, write_folder)
    def test_failure_keeps_the_old_file_and_nothing_else(self, write):
        self.path.write_text("old")
        with self.assertRaises(KeyboardInterrupt), atomic_path(self.path) as path:
            write(path)
            raise KeyboardInterrupt
        self.assertEqual(list(self.folder.iterdir()), [self.path])
        self.assertEqual(self.path.read_text(), "old")

    def test_a_full_folder_is_never_replaced(self):
        write_folder(self.path)
        with self.assertRaises(OSError), atomic_path(self.path) as path:
            path.mkdir()
        self.assertEqual([p.name for p in self.folder.rglob("*")], ["result", "inner"])

    def test_writes_through_a_link(self):
        self.path.symlink_to(self.folder / "target")
        with atomic_path(self.path) as path:
            write_file(path)
        self.assertEqual((self.folder / "target").read_text(), "new")

    def test_refusals(self):
        with self.assertRaisesRegex(FileNotFoundError, "create the folder"):
            self.enterContext(atomic_path(self.path / "inner"))
        os.mkfifo(self.path)
        with self.assertRaisesRegex(ValueError, "regular file"):
            self.enterContext(atomic_path(self.path))
