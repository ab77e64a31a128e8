"""Running Python in a process of its own."""

import os
import pathlib
import subprocess
import sys
import textwrap
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[1]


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


def finish(process, timeout=900):
    """What it printed. It must succeed. The timeout is for hangs, so it is far above any run."""
    try:
        printed, errors = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return printed


def run(code, *arguments):
    return finish(start(code, *arguments))


def peak_bytes(code):
    """The most memory that the code's process held."""
    if os.name != "posix":
        raise unittest.SkipTest("Peak memory is measured only on POSIX systems.")
    report = "\nfrom benchmarks.memory import peak_bytes; print(peak_bytes())"
    return int(run(textwrap.dedent(code) + report).split()[-1])
