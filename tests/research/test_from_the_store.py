"""What a researcher takes from the daemon: rankings, community metrics, exports and posts' scores."""

import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

from harness.commands import cli, write_posts
from polar_stream import Monitor, PolarError, Settings, export
from polar_stream.outputs.telemetry.community_metrics import CommunityCollector
from tests.research.support import ORDER, PAIR, column, drinks, posts_of, read_csv, texts


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def active(tmp_path_factory):
    """A folder with posts of two months, their store, and their scores."""
    folder = tmp_path_factory.mktemp("watched")
    posts = write_posts(folder / "posts.jsonl", drinks(16, time="2024-01-31") + drinks(8, seed=1, time="2024-02-01"))
    cli("watch", posts, "--state", folder / "state", "--post-scores", folder / "scores.jsonl", "--metrics", "off")
    return folder


@pytest.mark.parametrize("outside", [False, True])
@pytest.mark.parametrize("encoder", ["meaning", "words"])
def test_the_store_ranks_as_the_posts_do(active, tmp_path, encoder, outside):
    (tmp_path / "left.txt").write_text("\n".join(texts(0, 10, seed=5)))
    flags = ["--pair", f"{tmp_path}/left.txt:coffee" if outside else "tea:coffee", "--encoder", encoder]
    stored = cli("communities", "--state", active / "state", *flags).rows
    read = cli("communities", active / "posts.jsonl", *flags, "--meaning-model", "classifier").rows
    assert column(stored, "community") == column(read, "community") == ORDER
    assert np.array(column(stored, "score"), float) == pytest.approx(np.array(column(read, "score"), float), abs=2e-3)


@pytest.mark.parametrize("flags", [["--by-year"], ["--top", "3"], ["--encoder", "terms"]])
def test_the_store_refuses_what_needs_the_posts(active, flags):
    assert "POSTS" in cli("communities", "--state", active / "state", *PAIR, *flags, code=1).err


def test_only_the_listed_communities_become_metrics(active):
    rows = {row["community"]: row for row in cli("communities", "--state", active / "state", *PAIR).rows}
    settings = Settings(state=active / "state", community_metrics="Both,tea,absent", community_pairs="tea:coffee")
    with Monitor(settings) as monitor:
        samples = [sample for family in monitor.metrics.registry.collect() for sample in family.samples]
    assert {(s.name, s.labels["community"]): s.value for s in samples if "community" in s.labels} == pytest.approx(
        {
            (f"polar_stream_community_{field}", name): float(rows[name.lower()][field])
            for field in ("score", "z", "posts")
            for name in ("Both", "tea")
        },
        abs=1e-6,
    )


def test_community_metrics_begin_once_the_seeds_have_posted():
    settings = Settings(profile="fast", community_metrics="both", community_pairs="tea:coffee")
    with Monitor(settings) as monitor:
        collector = CommunityCollector(monitor.store, settings, refresh=0)
        for name, share, samples in (("both", 0.5, 0), ("tea", 0, 0), ("coffee", 1, 3)):
            monitor.watch(posts_of(name, share, 4))
            assert sum(len(family.samples) for family in collector.collect()) == samples


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--community-metrics", "tea"], "need each other"),
        (["--community-pairs", "a:b", "--community-metrics", ",".join(map(str, range(101)))], "at most 100"),
        (["--community-pairs", "tea", "--community-metrics", "tea"], "LEFT:RIGHT"),
        (["--post-scores", "-"], "takes a regular file"),
    ],
)
def test_watch_names_a_mistake(active, flags, message):
    flags = ["--profile", "fast", "--metrics", "off", *flags]
    assert message in cli("watch", active / "posts.jsonl", *flags, code=1).err


def test_monthly_means_are_those_of_the_posts_scores_and_say_what_made_them(active, tmp_path):
    cli("export", tmp_path, "--state", active / "state")
    lines, months = read_lines(active / "scores.jsonl"), pq.read_table(tmp_path / "months.parquet")
    assert len(lines) == 120 and months.num_rows == 10 * sum(s is not None for s in lines[0]["scores"].values())
    for row in months.to_pylist():
        own = [line for line in lines if line["author"] == row["author"] and line["time"].startswith(row["month"])]
        assert row["posts"] == len(own) == {"2024-01": 16, "2024-02": 8}[row["month"]]
        assert row["mean"] == pytest.approx(np.mean([line["scores"][row["axis"]] for line in own]), abs=1e-4)
        assert (row["models"], row["settings"]) == (own[0]["models"], own[0]["settings"])
    about = json.loads((tmp_path / "provenance.json").read_text())
    assert [about] == read_lines(active / "scores.jsonl.settings")
    assert about == json.loads(months.schema.metadata[b"polar_stream"])
    assert about["axes"].keys() == lines[0]["scores"].keys()


def test_csv_and_parquet_hold_the_same_and_name_nobody_unless_asked(active, tmp_path):
    state = active / "state"
    for format in ("csv", "parquet"):
        export(Settings(state=state), tmp_path, format)
    for name in ("vectors", "communities"):
        rows, table = read_csv(tmp_path / f"{name}.csv"), pq.read_table(tmp_path / f"{name}.parquet")
        vectors = np.array(table["vector"].to_pylist())
        assert vectors.shape == (5, 512)
        assert np.array([[row[f"v{at}"] for at in range(512)] for row in rows], float) == pytest.approx(vectors)
    printed = cli("scores", "--state", state).rows
    assert [{key: row[key] for key in printed[0]} for row in read_csv(tmp_path / "scores.csv")] == printed
    for path in (*tmp_path.glob("*.csv"), active / "scores.jsonl"):
        assert "member-of" not in path.read_text() and not path.stat().st_mode & 0o077
    cli("export", tmp_path, "--state", state, "--format", "csv", "--table", "months", "--reveal")
    assert set(column(read_csv(tmp_path / "months.csv"), "author")) == {f"member-of-{name}" for name in ORDER}
    with pytest.raises(PolarError, match="an export is a folder"):
        export(Settings(state=state), tmp_path / "all.csv")


def test_posts_scores_go_on_after_a_half_line_and_follow_a_changed_axis(tmp_path):
    state, scores = ["--state", tmp_path / "state"], tmp_path / "scores.jsonl"
    flags = [*state, "--profile", "fast", "--metrics", "off", "--reveal", "--post-scores", scores]
    scores.write_text('{"author": "cut sh')
    cli("watch", write_posts(tmp_path / "first.jsonl", posts_of("tea", 0, 1)), *flags)
    cli("axis", "remove", "sentiment", *state)
    cli("watch", write_posts(tmp_path / "both.jsonl", posts_of("tea", 0, 2)), *flags)
    before, after = map(json.loads, scores.read_text().splitlines()[1:])
    assert [(line["author"], line["id"]) for line in (before, after)] == [("member-of-tea", f"tea-0-{n}") for n in "01"]
    described = {about["settings"]: about["axes"] for about in read_lines(tmp_path / "scores.jsonl.settings")}
    assert "sentiment" in described[before["settings"]] and "sentiment" not in described[after["settings"]]


def test_a_posts_scores_do_not_name_its_author_through_their_own_page(tmp_path):
    posts = [{"author": "Ada", "text": "The bus was late.", "community": name} for name in ("u_ada", "town")]
    cli(
        "watch",
        write_posts(tmp_path / "posts.jsonl", posts),
        "--profile",
        "fast",
        "--metrics",
        "off",
        "--post-scores",
        tmp_path / "out",
    )
    assert column(read_lines(tmp_path / "out"), "community") == [None, "town"]


def test_help_loads_no_library_and_the_daemon_loads_no_research_one():
    code = (
        "import sys, polar_stream.cli; assert 'numpy' not in sys.modules;"
        "import polar_stream.monitor, polar_stream.outputs.post_scores;"
        "print(*{'torch', 'matplotlib', 'fasttext'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_an_export_leaves_no_older_table_and_spares_the_users_own_files(tmp_path):
    state, out = ["--state", tmp_path / "state"], tmp_path / "out"
    posts = write_posts(tmp_path / "posts.jsonl", posts_of("tea", 0, 2) + posts_of("coffee", 1, 2))
    cli("watch", posts, *state, "--profile", "fast", "--metrics", "off")
    cli("export", out, *state, "--reveal")
    (out / "scores.csv").write_text("mine\n")
    cli("forget", "member-of-tea", *state)
    cli("export", out, *state, "--format", "csv", "--table", "months", "--reveal")
    (author,) = pq.read_table(out / "vectors.parquet")["author"].to_pylist()
    assert author.startswith("au") and (out / "scores.csv").read_text() == "mine\n"
