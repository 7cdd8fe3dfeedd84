"""Export each model once, into a cache that survives interrupted and concurrent first runs."""

import hashlib
import logging
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from polar_stream.embedding.building import hub
from polar_stream.embedding.building.extra import needs_torch
from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

EXPORT_VERSION = 3  # raise it when the outputs of an exported model change
_KEY_FORMAT = "1"
_DEFAULTS = {"words": hub.WORDS, "meaning": hub.MEANING}


def exported(view: str, name: str, cache: Path, precision: str = "int8") -> Path:
    """The folder that holds the export of `name`, a hub name or a folder. It is complete if it exists."""
    folder = cache / f"{view}-{precision}-v{EXPORT_VERSION}-{model_key(name)}"
    what = f"{name} as the {view} model"
    if name == _DEFAULTS[view] and not Path(name).is_dir():
        return built(folder, what, f"polar_stream.embedding.building.defaults:{view}", name, precision)
    return built(folder, what, "polar_stream.embedding.building.export:export", view, name, precision)


def built(folder: Path, what: str, writer: str, *arguments: str) -> Path:
    """`folder`, whose name has no dot. If it is missing, `writer(*arguments, empty_folder)` fills it first.

    `writer` is a function, as `module:name`. It runs in a process of its own, which gives back the memory it took.
    """
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-P", "-m", __name__, str(folder), what, writer, *arguments]
        log.info("preparing %s; this happens once", what)
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if result.returncode:
            raise PolarError(result.stdout.strip() or f"preparing {what} failed:\n{result.stderr[-2000:]}")
        if result.stdout:
            log.warning("%s: %s", what, result.stdout.strip())
    return folder


def model_key(name: str) -> str:
    """It also names the vectors that `communities --vectors` has saved, so it must not change."""
    parts = [_KEY_FORMAT, name]
    if Path(name).is_dir():  # so that a model saved over an older one is exported again
        files = sorted(path for path in Path(name).rglob("*") if path.is_file())
        parts += [f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _build(folder: Path, what: str, writer: str, *arguments: str) -> None:
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        with needs_torch(f"preparing {what}"):
            write = pkgutil.resolve_name(writer)
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        write(*arguments, partial)
        for path in partial.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        partial.rename(folder)


if __name__ == "__main__":
    logging.getLogger("polar_stream").addHandler(logging.StreamHandler(sys.stdout))
    try:
        _build(Path(sys.argv[1]), *sys.argv[2:])
    except PolarError as error:
        print(error)
        sys.exit(1)
