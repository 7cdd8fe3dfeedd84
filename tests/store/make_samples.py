"""Writes the sample stores of a released format: `python -m tests.store.make_samples COMMAND ARCHIVE`.

COMMAND is that release's `polar-stream`. The archive holds the stores, the made-up files that they were made from,
and what that release printed of them. Never write an archive again: it stands for what users have.
"""

import csv
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.commands import write_posts
from harness.postgres import Cluster, free_port
from polar_stream.demo.feed import BOT, demo_posts, sentences
from tests.support import chatter, spam, without

# So that the samples do not expire as the years pass.
KEPT = {f"POLAR_STREAM_KEEP_{name}": "0" for name in ("AUTHORS", "EVIDENCE", "DEAD_LETTERS")}


def run(*arguments, code=0):
    settings = KEPT | {"POLAR_STREAM_METRICS": "off", "POLAR_STREAM_RETRY_SECONDS": "1"}
    result = subprocess.run([COMMAND, *arguments], env=os.environ | settings, capture_output=True, text=True)
    assert result.returncode == code, result.stderr
    return result.stdout


def write_sources():
    rng = random.Random(0)
    posts = [post | {"community": "town"} for post in demo_posts()]
    posts += [*spam("watches"), *spam("clocks"), *spam("suspect", 5), *chatter("gone", 3)]
    posts += without(chatter("timed", 4), "id") + without(chatter("bare", 4), "id", "time")
    posts += without(chatter("gone_untimed", 4), "id", "time")
    odd = ["RT @ada: the bus is late", "https://example.org/bus", '"The bus is late again"', "🚌🚌"]
    odd += ["El autobús ha vuelto a llegar tarde esta mañana y nadie nos ha avisado"]
    posts += [{"author": "odd", "text": text} for text in odd] + [{"author": "odd", "text": "No clock", "time": 0}]
    write_posts(Path("posts.jsonl"), [*posts, {"author": "bo"}, {"author": "gone", "text": 5}])
    with Path("posts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("author", "text"), *(("sheet", line) for line in sentences("ordinary")[:5])])
    history = [(f"local_{n}", text) for n in range(40) for text in rng.sample(sentences("ordinary"), 30)]
    write_posts(Path("history.jsonl"), [{"author": author, "text": text} for author, text in history])
    Path("examples.txt").write_text("\n".join(sentences("bot")))


def fill(name, state, profile, calibrated=False):
    store, made = ["--state", state], ["--profile", profile]
    run("axis", "fit", "taught", "history.jsonl", "--examples", "examples.txt", "--out", f"{name}.axis.json", *made)
    if calibrated:
        run("calibrate", "history.jsonl", *store, *made)
    run("watch", "posts.csv", *store, *made)
    run("axis", "add", f"{name}.axis.json", *store)
    run("watch", "posts.jsonl", *store, "--alerts", f"http://127.0.0.1:{free_port()}/#name=hook", code=1)
    for author, verdict in (("clocks", "dismiss"), (BOT, "confirm")):
        run(verdict, json.loads(run("alerts", "--author", author, *store).splitlines()[0])["id"], *store)
    run("forget", "gone", "gone_untimed", *store)
    run("axis", "set", "sentiment", "--alerts", "--floor", "0.3", *store)
    if name == "fast":
        run("axis", "set", "llm_voice", "--no-alerts", *store)
        run("axis", "set", "hate", "--floor", "0.2", *store)
        run("axis", "remove", "toxicity", *store)
    for command in ("scores", "alerts", "dead-letters"):
        Path(f"{name}.{command}").write_text(run(command, "--reveal", *store).replace(str(Path.cwd()), "."))
    Path(f"{name}.axes").write_text(run("axis", "list", *store))


def main():
    write_sources()
    for name, profile in (("full", "full"), ("fast", "fast"), ("calibrated", "full")):
        fill(name, name, profile, calibrated=name == "calibrated")
        with closing(sqlite3.connect(f"{name}/store.db")) as database:  # the holder is this host's name
            no_holder = "CAST(json_set(CAST(progress AS TEXT), '$.holder', '') AS BLOB)"
            database.executescript(f"UPDATE sinks SET progress = {no_holder}; PRAGMA journal_mode=DELETE; VACUUM")
    with closing(Cluster()) as cluster:
        os.environ["POLAR_STREAM_SECRET_FILE"] = shutil.copy("fast/secret", "postgres.secret")
        fill("postgres", url := cluster.new_database(), "fast")
        no_holder = "convert_to(jsonb_set(convert_from(progress, 'UTF8')::jsonb, '{holder}', '\"\"')::text, 'UTF8')"
        cluster.restore(url, f"UPDATE sinks SET progress = {no_holder}".encode())
        Path("postgres.sql").write_bytes(cluster.dump(url))
    with tarfile.open(ARCHIVE, "x:xz", preset=9) as archive:
        for path in sorted(path for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock"):
            archive.add(path)


if __name__ == "__main__":
    COMMAND, ARCHIVE = (Path(name).absolute() for name in sys.argv[1:])
    with TemporaryDirectory() as folder, chdir(folder):
        main()
