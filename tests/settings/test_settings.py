import pytest

from harness.commands import cli, write_posts
from polar_stream import PolarError, Settings

POST = {"author": "ada", "text": "The bus was on time for once."}


def test_flags_rule_over_the_environment_which_rules_over_the_file(tmp_path, monkeypatch):
    (config := tmp_path / "settings.toml").write_text('alpha = 0.01\nthreads = 3\nWords-Model = "mine"')
    monkeypatch.setenv("POLAR_STREAM_ALPHA", "0.02")
    monkeypatch.setenv("POLAR_STREAM_THREADS", "4")
    settings = Settings.load(config, alpha=0.03, threads=None)
    assert (settings.alpha, settings.threads, settings.words_model) == (0.03, 4, "mine")


def test_an_unknown_key_is_an_error_with_its_place_and_a_guess(tmp_path, monkeypatch):
    (config := tmp_path / "settings.toml").write_text('profil = "fast"')
    with pytest.raises(PolarError, match=f"'profil' in {config}; did you mean profile"):
        Settings.load(config)
    monkeypatch.setenv("POLAR_STREAM_ALPA", "0.1")
    with pytest.raises(PolarError, match="POLAR_STREAM_ALPA; did you mean alpha"):
        Settings()


def test_a_bad_value_is_named():
    with pytest.raises(PolarError, match="setting alpha"):
        Settings(alpha=2)


@pytest.fixture
def watch(tmp_path):
    arguments = ["watch", write_posts(tmp_path / "posts.jsonl", [POST]), "--state", tmp_path / "state"]
    cli(*arguments, "--profile", "fast", "--axes", "slurs")
    return arguments


@pytest.mark.parametrize("other", [["--profile", "full"], ["--alpha", "0.2"], ["--axes", "sentiment"]])
def test_the_store_refuses_a_conflicting_setting_and_gives_the_way_out(watch, other):
    assert "to keep the store's" in cli(*watch, *other, code=1).err


def test_the_stores_settings_need_not_be_repeated(watch, tmp_path):
    cli(*watch)
    assert [row["axis"] for row in cli("scores", "--state", tmp_path / "state").rows] == ["slurs"]


def test_every_command_refuses_a_wrong_secret(watch, tmp_path):
    (tmp_path / "state" / "secret").write_text("ab" * 32)
    for command in (watch, *([name, "--state", tmp_path / "state"] for name in ("scores", "alerts"))):
        assert "not the secret of this store" in cli(*command, code=1).err


def test_an_output_never_lands_on_an_input_or_a_stores_own_file(watch, tmp_path):
    for path in (tmp_path / "posts.jsonl", tmp_path / "state" / "secret"):
        before = path.read_bytes()
        assert "is not written to" in cli(*watch, "--alerts", path, code=1).err
        assert "is not written to" in cli("axis", "fit", "x", watch[1], "--positive", "a", "--out", path, code=1).err
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    "mistake",
    [
        ["--state", "host=db password=hunter2"],
        ["--state", "postgresql:/polar:hunter2@db/polar"],
        ["--alerts", "hooks.example.org/services/hunter2"],
        ["--alerts", "localhost:9000"],
    ],
)
def test_a_mistyped_address_becomes_no_file_and_is_not_repeated(mistake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "hunter2" not in cli("watch", write_posts(tmp_path / "posts.jsonl", [POST]), *mistake, code=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["posts.jsonl"]
