import errno
import os
import pathlib
import subprocess
import sys
from unittest import mock

from absl.testing import absltest, parameterized

from clrs_data._files import output_file
from tests import disk, temporary


def write(path, data=b"new"):
    with output_file(pathlib.Path(path)) as file:
        file.write(data)


class FileTestCase(parameterized.TestCase):
    def setUp(self):
        self.folder = temporary.folder(self)
        self.path = self.folder / "result"


class OutputFileTest(FileTestCase):
    def test_appears_at_the_end(self):
        with output_file(self.path) as file:
            file.write(b"new")
            self.assertFalse(self.path.exists())
        self.assertEqual(list(self.folder.iterdir()), [self.path])

    def test_failure_keeps_the_old_file_and_nothing_else(self):
        self.path.write_text("old")
        with self.assertRaises(KeyboardInterrupt), output_file(self.path) as file:
            file.write(b"new")
            raise KeyboardInterrupt
        self.assertEqual(list(self.folder.iterdir()), [self.path])
        self.assertEqual(self.path.read_text(), "old")

    def test_writes_through_a_link(self):
        disk.link(self.path, self.folder / "target")
        write(self.path)
        self.assertEqual((self.folder / "target").read_text(), "new")

    def test_refusals(self):
        self.assertRaisesRegex(FileNotFoundError, "create the folder", write, self.path / "inner")
        self.assertRaisesRegex(IsADirectoryError, "name a file", write, self.folder)
        disk.link(self.path, self.path)
        self.assertRaisesRegex(ValueError, "regular file", write, self.path)


@disk.posix_only
class PosixOutputFileTest(FileTestCase):
    def test_a_pipe_is_refused(self):
        os.mkfifo(self.path)
        self.assertRaisesRegex(ValueError, "regular file", write, self.path)

    @parameterized.parameters(0o600, 0o664, 0o444, 0o755)
    def test_the_mode_is_kept_and_the_draft_is_private(self, mode):
        self.path.touch()
        self.path.chmod(mode)
        with output_file(self.path):
            (draft,) = self.folder.glob(".*.tmp")
            self.assertEqual(disk.mode(draft), 0o600)
        self.assertEqual(disk.mode(self.path), mode)

    def test_a_new_file_has_the_usual_mode(self):
        self.addCleanup(os.umask, os.umask(0o027))
        write(self.path)
        self.assertEqual(disk.mode(self.path), 0o640)

    def test_the_owner_and_group_are_kept(self):
        if os.geteuid():
            self.skipTest("Only root can give a file away.")
        self.path.touch()
        os.chown(self.path, 1234, 4321)
        write(self.path)
        self.assertEqual((self.path.stat().st_uid, self.path.stat().st_gid), (1234, 4321))

    def test_the_file_is_synced_before_the_rename_and_its_folder_after(self):
        with disk.syncs(self.path.exists) as synced:
            write(self.path)
        self.assertEqual(synced, [disk.state(self.path, False), disk.state(self.folder, True)])

    def test_a_failed_sync_keeps_the_old_file(self):
        self.path.write_text("old")
        with mock.patch.object(os, "fsync", side_effect=OSError(errno.EIO, "Lost")):
            self.assertRaisesRegex(OSError, "Lost", write, self.path)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["old"])

    def test_a_folder_that_cannot_be_synced_is_no_error(self):
        with mock.patch.object(os, "fsync", side_effect=[None, OSError(errno.EINVAL, "")]):
            write(self.path)
        self.assertEqual(self.path.read_text(), "new")


@disk.posix_only
class StreamTest(FileTestCase):
    @parameterized.product(
        name=["/dev/fd/{}", "/proc/self/fd/{}", "/proc/thread-self/fd/{}"], mode=["ab", "wb"]
    )
    def test_an_open_file_is_continued(self, name, mode):
        if not pathlib.Path(name).parent.exists():
            self.skipTest(f"This system has no {name}.")
        with self.path.open(mode, buffering=0) as file:
            file.write(b"before ")
            write(name.format(file.fileno()))
            file.write(b" after")
        self.assertEqual(self.path.read_text(), "before new after")

    @absltest.skipUnless(sys.platform == "linux", "It needs /proc.")
    def test_another_processs_file_is_left_alone(self):
        self.path.write_text("before ")
        with (
            self.path.open("ab") as file,
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file) as process,
            self.assertRaisesRegex(ValueError, "a process's open file"),
        ):
            write(f"/proc/{process.pid}/fd/1")
        self.assertEqual(self.path.read_text(), "before ")

    def test_a_file_that_is_being_read_is_left_alone(self):
        self.path.write_text("old")
        with self.path.open() as file, self.assertRaisesRegex(OSError, "not open for writing"):
            write(f"/dev/fd/{file.fileno()}")
        self.assertEqual(self.path.read_text(), "old")
