import json
import signal
import sys

import pytest

from harness.commands import cli, daemon, write_posts
from polar_stream import Monitor, Settings
from polar_stream.outputs.post_scores import post_scores
from polar_stream.outputs.sinks.local import File
from tests.support import FLAGS, LIGHT, chatter

POSTS = chatter("ada", 100)


def ids(path):
    return [json.loads(line)["id"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("step", ["written", "committed"])
def test_a_kill_on_either_side_of_the_commit_loses_and_doubles_no_line(folder, tmp_path, step):
    watch = ["watch", write_posts(tmp_path / "posts.jsonl", POSTS), "--state", folder, *FLAGS, "--metrics", "off"]
    watch += ["--reveal", "--post-scores", tmp_path / "out"]
    (tmp_path / f"{step}.SIGKILL").touch()
    with daemon(*watch, command=[sys.executable, "-m", "tests.pipeline.worker", tmp_path]) as process:
        assert process.wait(120) == -signal.SIGKILL
    cli(*watch)
    assert ids(tmp_path / "out") == [post["id"] for post in POSTS]
    assert not (tmp_path / "out.pending").exists()


@pytest.mark.parametrize("written", [0, 10, 10**6])
def test_a_write_that_breaks_off_is_completed(folder, tmp_path, monkeypatch, written):
    def full_disk(file, lines, begun_at=None):
        if begun_at is not None:
            file.path.write_bytes(lines[:written])
            raise OSError("no space left")

    settings = Settings(state=folder, post_scores=tmp_path / "out", reveal=True, **LIGHT)
    with Monitor(settings) as monitor:
        with monkeypatch.context() as broken, pytest.raises(OSError, match="no space"):
            broken.setattr(File, "append", full_disk)
            monitor.watch(POSTS, on_scores=post_scores(settings, monitor.store))
        write = post_scores(settings, monitor.store)
        monitor.watch(POSTS, on_scores=lambda scored: write(scored))
    assert ids(tmp_path / "out") == [post["id"] for post in POSTS]
