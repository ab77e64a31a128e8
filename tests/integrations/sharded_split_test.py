"""A split's shards on a real Dask cluster."""

import contextlib

import psutil
from absl.testing import absltest

import clrs_data as cd
from tests import disk, temporary
from tests.integrations import clusters


def save(root, **options):
    task = cd.make("dijkstra", (4, 8))
    return cd.save_dataset(root, task, "val", num_samples=600, shards=12, **options)


class DaskTest(absltest.TestCase):
    def test_a_killed_worker_changes_no_byte(self):
        self.enterContext(contextlib.chdir(temporary.folder(self)))
        with clusters.two_workers() as client, contextlib.chdir(temporary.folder(self)):
            self.assertEqual(listening_addresses(), {"127.0.0.1"})
            self.assertRaisesRegex(TypeError, "get_executor", save, "relative", executor=client)
            with clusters.one_killed(client, "1.0.0/*tfrecord-00005-*"):
                folder = save("relative", executor=client.get_executor())
        self.assertEqual(disk.tree(folder), disk.tree(save("alone")))


def listening_addresses():
    """Where this process and its children accept connections."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in family for socket in process.net_connections()]
    return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}


if __name__ == "__main__":
    absltest.main()
