"""The Dockerfile's commands, run for real without a container. It installs everything anew, so it runs on request."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from harness.commands import SECRET, cli, wait_for
from tests.deploy import stack

PREFIX = "/opt/polar-stream"


@pytest.fixture
def folder():
    """One that another user can enter."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.mark.image
def test_the_image_installs_starts_and_stops(folder, tmp_path, database, topic, receiver):
    source, prefix = folder / "source", folder / "installed"
    for name in (line[1:] for line in (stack.ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (stack.ROOT / name).is_dir() else shutil.copy)(stack.ROOT / name, source / name)
    install = stack.instructions("RUN")[0].split()[1:]
    install = [word.replace("/source", str(source)).replace(PREFIX, str(prefix)) for word in install]
    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    stack.run(*install, env={"PYTHON": sys.executable} | outside)  # as root, name one that other users may run
    shutil.rmtree(source)
    packages = stack.run(prefix / "bin" / "pip", "freeze")
    assert not any(name in packages for name in ("torch", "transformers", "nvidia"))

    # With no home, no model hub and no right to write to what was installed.
    settings = dict(
        line.replace(PREFIX, str(prefix)).replace("$PATH", "/bin").split("=") for line in stack.instructions("ENV")
    )
    settings |= {
        "POLAR_STREAM_STATE": database,
        "POLAR_STREAM_SECRET": SECRET,
        "HF_HUB_OFFLINE": "1",
        "HOME": str(folder),
    }
    settings["POLAR_STREAM_METRICS"] = stack.new_address()
    user = int(stack.instructions("USER")[0]) if os.geteuid() == 0 else None
    inside = {"env": settings, "user": user, "cwd": folder}
    entry = json.loads(stack.instructions("ENTRYPOINT")[0])
    assert "report" in stack.run(*entry, *json.loads(stack.instructions("CMD")[0]), **inside)
    with (
        stack.alertmanager(tmp_path, receiver.url) as alertmanager,
        stack.started([*entry, *stack.worker_arguments(topic, alertmanager)], **inside) as worker,
    ):
        wait_for(lambda: subprocess.run(stack.health_check(), **inside).returncode == 0)
        with stack.producer(topic, prefix / "bin", user=user, cwd=folder):
            wait_for(lambda: cli("alerts", "--state", database, "--axis", "hate").lines and receiver.messages)
        worker.terminate()
        assert worker.wait(60) == 0
    stack.run(*entry, "report", "--out", tmp_path / "report.html", env=settings, cwd=folder)
    assert "Chart.js" in (tmp_path / "report.html").read_text()
