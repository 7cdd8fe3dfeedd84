"""Export each model once, into a cache that survives interrupted and concurrent first runs."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

EXPORT_VERSION = 2  # raise it when the files that export.py writes change
_KEY_FORMAT = "1"


def exported(view: str, name: str, cache: Path, precision: str = "int8") -> Path:
    """The folder that holds the export of `name`, a hub name or a folder. It is complete if it exists."""
    folder = cache / f"{view}-{precision}-v{EXPORT_VERSION}-{model_key(name)}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # A process of its own gives back torch's memory when it is done.
        command = [sys.executable, "-P", "-m", __name__, view, name, precision, str(folder)]
        log.info("preparing %s as the %s model; this happens once", name, view)
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if result.returncode:
            raise PolarError(result.stdout.strip() or f"the export of {name} failed:\n{result.stderr[-2000:]}")
        if result.stdout:
            log.warning("%s: %s", name, result.stdout.strip())
    return folder


def model_key(name: str) -> str:
    """It also names the vectors that `communities --vectors` has saved, so it must not change."""
    parts = [_KEY_FORMAT, name]
    if Path(name).is_dir():  # so that a model saved over an older one is exported again
        files = sorted(path for path in Path(name).rglob("*") if path.is_file())
        parts += [f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _build(view: str, name: str, precision: str, folder: Path) -> None:
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        from polar_stream.embedding.building.export import export

        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        export(view, name, precision, partial)
        for path in partial.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        partial.rename(folder)


if __name__ == "__main__":
    logging.getLogger("polar_stream").addHandler(logging.StreamHandler(sys.stdout))
    try:
        _build(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    except PolarError as error:
        print(error)
        sys.exit(1)
