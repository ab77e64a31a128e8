"""A Dask cluster on loopback, and the death of one of its workers in mid-run."""

import contextlib
import functools
import os
import pathlib
import signal
import sys
import tempfile
import warnings

import dask
import distributed
import psutil


@contextlib.contextmanager
def two_workers():
    """A client of two worker processes. A worker that dies is replaced, as on a real cluster."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        # A busy machine takes longer than Dask's 15 s to start a worker again.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        warnings.catch_warnings(action="ignore", category=ResourceWarning),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=scratch,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@contextlib.contextmanager
def one_killed(client, pattern):
    """Sends SIGKILL to the first worker that is about to rename a file to a name like `pattern`.

    So it dies holding a written shard that is not in place. The block fails if no worker died.
    """
    with tempfile.TemporaryDirectory() as scratch:
        ticket = pathlib.Path(scratch, "ticket")
        ticket.touch()
        workers = client.run(os.getpid).values()
        client.run(_arm, pattern, ticket)
        yield
        assert not ticket.exists(), f"No worker wrote a file like {pattern}."
        assert sum(map(psutil.pid_exists, workers)) == 1


def _arm(pattern, ticket):
    sys.addaudithook(functools.partial(_die_at_rename, pattern, ticket))


def _die_at_rename(pattern, ticket, event, arguments):
    if event == "os.rename" and pathlib.Path(arguments[1]).match(pattern):
        with contextlib.suppress(FileNotFoundError):  # The other worker has taken the ticket.
            ticket.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
