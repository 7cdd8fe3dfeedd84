"""A private folder for what must not outlast the process."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

# It waits for a line, or for the end of its input, which comes however its parent dies.
_REMOVER = 'trap "" HUP INT TERM; read -r _; exec rm -rf -- "$0"'


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Another process removes it, since one that is killed cannot."""
    folder = mkdtemp(prefix="polar-stream-")
    quiet = subprocess.DEVNULL
    remover = subprocess.Popen(
        ["/bin/sh", "-c", _REMOVER, folder],
        stdin=subprocess.PIPE,
        stdout=quiet,
        stderr=quiet,
        env={"PATH": "/usr/bin:/bin"},
        start_new_session=True,
    )
    try:
        yield Path(folder)
    finally:
        remover.communicate(b"\n")
