"""Run the command line as users do, and time it."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from harness.commands import COMMAND


class Run(NamedTuple):
    seconds: float  # from the start of the process to its end
    peak: float  # MB


def timed(*arguments: object) -> Run:
    """Linux only. The kernel's own peak for a finished child would include this process's memory at the fork."""
    start, peak = time.perf_counter(), 0
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=log) as process,
    ):
        while process.returncode is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = int(found[1])
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.02)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{arguments[0]} failed: {log.read()[-2000:]}")
    return Run(time.perf_counter() - start, peak * 1024 / 1e6)
