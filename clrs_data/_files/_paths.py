"""What a path that a user gives stands for."""

import contextlib
import os
import pathlib
import re

# One slash will do, since pathlib turns gs:// into gs:/. One letter is a Windows drive.
_URL = re.compile(r"[a-z][a-z0-9+.-]+(::[a-z0-9+.-]+)*:[/\\]", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"/(dev|proc/(self|thread-self))/fd/(?P<number>[0-9]{1,9})")


def local_path(name: str | bytes | os.PathLike[str]) -> pathlib.Path:
    """The path, unless it is a URL, which the system would take for a folder such as `gs:`."""
    text = os.fsdecode(name)
    if _URL.match(text):
        raise ValueError(
            f"{text} is a URL, and only local paths are supported. Mount the storage, or use a "
            "local copy. For a local folder of that name, give its absolute path."
        )
    return pathlib.Path(text)


def descriptor_named(path: pathlib.Path) -> int | None:
    """The number of the open file that /dev/fd/N names, or a link such as /dev/stdout leads to."""
    match = _DESCRIPTOR.fullmatch(str(path))
    if match:
        return int(match["number"])
    for standard in (1, 2, 0):
        with contextlib.suppress(OSError):  # The link leads nowhere, or the stream is closed.
            if path.is_symlink() and os.path.samestat(path.stat(), os.fstat(standard)):
                return standard
    return None
