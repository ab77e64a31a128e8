"""Running Python in a process of its own."""

import contextlib
import os
import pathlib
import subprocess
import sys
import textwrap
import unittest

import psutil

ROOT = pathlib.Path(__file__).resolve().parents[1]
PATIENCE = 60  # Seconds in which a child that is not stuck gets some work done, on any machine.


def start(code, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    # A child that runs the command would otherwise write to the user's cache folder.
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_COMPILATION_CACHE": "false"}
    return subprocess.Popen(
        command,
        cwd=ROOT,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def finish(process, timeout=300):
    """What it printed. It must succeed within `timeout` seconds of CPU time, and never stall.

    A slow or busy machine trips neither guard, so they catch only endless loops and deadlocks.
    """
    worked, idle = 0.0, 0
    try:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                printed, errors = process.communicate(timeout=1)
                break
            now = _cpu_seconds(process)
            worked, idle = (now, 0) if abs(now - worked) > 0.5 else (worked, idle + 1)
            assert now < timeout, f"It has used {timeout} s of CPU time without ending."
            assert idle < PATIENCE, f"It has done no work for {PATIENCE} s."
    finally:
        for each in _family(process):
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        process.communicate()
    assert process.returncode == 0, errors
    return printed


def _family(process):
    """It and its forks, while it runs."""
    if process.poll() is not None:
        return []
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def _cpu_seconds(process):
    total = 0.0
    for each in _family(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])  # With the forks that have ended.
    return total


def run(code, *arguments):
    return finish(start(code, *arguments))


def peak_bytes(code):
    """The most memory that the code's process held."""
    if os.name != "posix":
        raise unittest.SkipTest("Peak memory is measured only on POSIX systems.")
    report = "\nfrom benchmarks.memory import peak_bytes; print(peak_bytes())"
    return int(run(textwrap.dedent(code) + report).split()[-1])
