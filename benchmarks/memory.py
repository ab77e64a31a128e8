"""The peak memory of this process."""

import pathlib
import resource
import sys


def peak_bytes() -> int:
    """The largest resident memory that this process has had so far."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, `ru_maxrss` starts from the parent's peak, so the kernel's own record is read.
    status = pathlib.Path("/proc/self/status").read_text()
    _, _, after_label = status.partition("VmHWM:")
    kibibytes = int(after_label.split()[0])
    return 1024 * kibibytes
