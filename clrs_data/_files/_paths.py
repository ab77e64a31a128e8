"""What a path that a user gives stands for."""

import os
import pathlib
import re

# One slash will do, since pathlib turns gs:// into gs:/. One letter is a Windows drive.
_URL = re.compile(r"[a-z][a-z0-9+.-]+(::[a-z0-9+.-]+)*:[/\\]", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"(/dev|/proc/(?P<process>\d+)(/task/\d+)?)/fd/(?P<number>\d+)")
_MOST_LINKS = 40  # As Linux allows.


def local_path(name: str | bytes | os.PathLike[str]) -> pathlib.Path:
    """The path, unless it is a URL, which the system would take for a folder such as `gs:`."""
    text = os.fsdecode(name)
    if _URL.match(text):
        raise ValueError(
            f"{text} is a URL, and only local paths are supported. Mount the storage, or use a "
            "local copy. For a local folder of that name, give its absolute path."
        )
    return pathlib.Path(text)


def descriptor_named(path: pathlib.Path) -> int | pathlib.Path | None:
    """The open file behind a name such as /dev/stdout: our number for it, or its owner's path."""
    for _ in range(_MOST_LINKS):  # One at a time, since the last link leads on to the file itself.
        path = pathlib.Path(os.path.realpath(path.parent), path.name)
        if match := _DESCRIPTOR.fullmatch(str(path)):
            return int(match["number"]) if match["process"] in (None, str(os.getpid())) else path
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
