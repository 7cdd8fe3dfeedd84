"""`communities`, from the command line and from Python, with the real encoders."""

import json

import numpy as np
import pytest

from harness.commands import cli, write_posts
from polar_stream import Method, PolarError, Settings, rank_communities
from polar_stream.embedding.building import hub
from polar_stream.embedding.encoder import Models
from polar_stream.research.communities import archive, views
from polar_stream.research.communities.comparison import read_reference
from tests.research.support import COFFEE_SHARES, ORDER, PAIR, column, drinks, is_png, posts_of, read_csv, texts

QUICK = ["--profile", "fast"]


@pytest.fixture
def posts(tmp_path):
    return write_posts(tmp_path / "posts.jsonl", drinks())


def ranked(posts, pairs="tea:coffee", vectors=None, **method):
    return rank_communities(posts, pairs=pairs, vectors=vectors, method=Method(**{"encoders": "words"} | method))


def scores(ranking):
    return {place.community: place.score for place in ranking.places}


@pytest.mark.parametrize("encoder", ["meaning,terms", "words", "terms", "fasttext", hub.MEANING])
def test_every_encoder_finds_the_order(tmp_path, encoder):
    posts = write_posts(tmp_path / "posts.jsonl", drinks(80))
    rows = cli("communities", posts, *PAIR, "--encoder", encoder, "--threads", 1).rows
    assert column(rows, "community") == ORDER
    assert column(rows, "seed") == ["left", "", "", "", "right"]
    z = np.array(column(rows, "z"), float)
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=1e-6)
    assert all(float(row["z_low"]) < float(row["z"]) < float(row["z_high"]) for row in rows)


def test_swapping_the_seeds_mirrors_the_scores_and_the_order_of_posts_changes_nothing():
    forward, backward = ranked(drinks()), ranked(drinks()[::-1], "r/COFFEE:Tea")
    assert scores(forward) == pytest.approx({name: -score for name, score in scores(backward).items()}, abs=1e-5)


def test_more_posts_give_a_narrower_interval_and_too_few_give_none():
    extra = posts_of("few", 0.8, 10) + posts_of("many", 0.8, 400) + posts_of("fewest", 0.5, 4)
    places = {place.community: place for place in ranked(drinks(200) + extra).places}
    few, many = (places[name].z_high - places[name].z_low for name in ("few", "many"))
    assert few > 2 * many  # the uncertainty of the axis is in both
    assert places["fewest"].z_low is None
    assert "fewest" not in scores(ranked(drinks() + extra, at_least=5))


def test_the_pulls_of_all_posts_sum_to_the_score_and_the_strongest_are_kept():
    every, strongest = (ranked(drinks(), encoders=["words", "terms"], pulls=count) for count in (100, 1))
    for name, score in scores(every).items():
        assert sum(pull.pull for pull in every.pulls if pull.community == name) == pytest.approx(score, abs=1e-4)
    own = [pull for pull in every.pulls if pull.community == "both"]
    left, right = (pull for pull in strongest.pulls if pull.community == "both")
    assert (left.pull, right.pull) == pytest.approx((own[0].pull, own[-1].pull))
    assert right.text in texts(0.5, 32)[:16] and left.text in texts(0.5, 32)[16:]


def test_top_takes_the_posts_with_the_most_votes():
    split = posts_of("split", 0, 40, votes=1) + posts_of("split", 1, 10, seed=1, votes=50)
    everything, top = (ranked(drinks(votes=5) + split, top=count) for count in (None, 10))
    assert scores(everything)["split"] < 0 < scores(top)["split"]
    assert {place.posts for place in top.places} == {10}


def test_each_year_is_ranked_alone_and_one_without_the_seeds_is_left_out(tmp_path):
    posts = posts_of("turncoat", 0.5, seed=2, time="2022-06-01")
    for seed, year in enumerate((2020, 2021)):
        posts += drinks(seed=seed, time=f"{year}-06-01") + posts_of("turncoat", seed, seed=seed, time=f"{year}-12-31")
    path = write_posts(tmp_path / "posts.jsonl", posts)
    output = cli("communities", path, *PAIR, *QUICK, "--by-year", "--out", tmp_path)
    turncoat = {row["year"]: float(row["z"]) for row in output.rows if row["community"] == "turncoat"}
    assert turncoat.keys() == {"2020", "2021"} and turncoat["2020"] < 0 < turncoat["2021"]
    assert "2022: too few posts for tea:coffee" in output.err
    assert is_png(tmp_path / "strip-2021.png")


def test_outside_texts_seed_an_axis_and_are_not_ranked(tmp_path, posts):
    (tmp_path / "left.txt").write_text("\n".join(texts(0, 20, seed=5)))
    write_posts(tmp_path / "right.jsonl", posts_of("elsewhere", 1, seed=5))
    rows = cli("communities", posts, "--pair", f"{tmp_path}/left.txt:{tmp_path}/right.jsonl", *QUICK).rows
    assert column(rows, "community") == ORDER
    assert not any(column(rows, "seed"))


def test_books_are_ranked_by_their_file_names(tmp_path):
    for name, share in COFFEE_SHARES.items():
        (tmp_path / f"{name}.txt").write_text("\n\n".join(texts(share, 32)))
    assert column(cli("communities", *tmp_path.glob("*.txt"), *PAIR, *QUICK).rows, "community") == ORDER


@pytest.mark.parametrize("encoder", ["words", "meaning"])
def test_the_end_of_a_long_post_counts(encoder):
    start = "It was a long day and the train was late again. " * 20
    long = [
        {"author": "a", "community": name, "text": start + ". ".join(texts(share, 20))}
        for name, share in (("ends_in_tea", 0), ("ends_in_coffee", 1))
    ]
    found = scores(ranked(drinks(8) + long, encoders=encoder))
    assert found["ends_in_coffee"] - found["ends_in_tea"] > 0.05  # cut short, the two would be the same


def test_a_stopped_run_resumes_and_its_vectors_serve_other_pairs(tmp_path, monkeypatch):
    whole, encode, encoded = ranked(drinks()), views.Dense.encode, []

    def stop_once(view, texts):
        encoded.append(texts)
        if len(encoded) == 3:
            raise KeyboardInterrupt
        return encode(view, texts)

    monkeypatch.setattr(archive, "COMMIT_TEXTS", 20)
    monkeypatch.setattr(views.Dense, "encode", stop_once)
    with pytest.raises(KeyboardInterrupt):
        ranked(drinks(), vectors=tmp_path)
    assert ranked(drinks(), vectors=tmp_path).places == whole.places
    assert sum(map(len, encoded)) == len({post["text"] for post in drinks()}) + 20
    encoded.clear()
    rows = cli("communities", "--vectors", tmp_path, "--pair", "mostly_coffee:mostly_tea", "--encoder", "words").rows
    assert [row["community"] for row in rows if not row["seed"]] == ["coffee", "both", "tea"] and not encoded


def test_a_reference_gives_measures_and_charts_and_names_stay_text(tmp_path):
    odd = "=$\\frac{$\x1b[2J"
    posts = write_posts(tmp_path / "posts.jsonl", drinks() + posts_of(odd, 0.5, seed=1))
    reference = tmp_path / "reference.csv"
    reference.write_text("A title\nCommunity;Lean\n" + "".join(f"r/{n};{s}\n" for n, s in COFFEE_SHARES.items()))
    output = cli("communities", posts, *PAIR, *QUICK, "--reference", reference, "--out", out := tmp_path / "out")
    assert "with the seeds, 5 communities: tau 1.00, AUROC 1.00, RBO 1.00, 2WRBO 1.00, H&HRBO 1.00" in output.err
    measures = read_csv(out / "agreement.csv")
    assert [(row["items"], row["with_seeds"]) for row in measures] == [("5", "true"), ("3", "false")]
    assert is_png(out / "bump.png") and is_png(out / "strip.png")
    assert read_csv(out / "ranking.csv") == output.rows
    assert "'=$\\frac{$\\x1b[2J" in column(output.rows, "community")
    assert Models().words_model in json.loads((out / "about.json").read_text())["encoders"]
    assert "member-of" not in (out / "pulls.csv").read_text()
    assert {path.stat().st_mode & 0o077 for path in (out, *out.iterdir())} == {0}
    cli("communities", posts, *PAIR, *QUICK, "--out", out)
    assert not (out / "agreement.csv").exists() and not (out / "bump.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pair", "tea"], "write a pair as LEFT:RIGHT"),
        (["--pair", "tea:cofee"], "the seed 'cofee' is not a community or a file; communities include coffee"),
        (["--pair", "tea:Tea"], "two different sides"),
        ([*PAIR, "coffee:tea"], "the pairs cancel out"),
        ([*PAIR, "--top", "5"], 'no post has "votes"'),
        ([*PAIR, "--by-year"], 'no post has "time"'),
        ([*PAIR, "--at-least", "100"], "no pair has enough posts"),
        ([*PAIR, "--bootstrap", "1"], "the bootstrap takes 10 to 1000 draws"),
        ([*PAIR, "--community", "tea"], "at least 2 communities"),
    ],
)
def test_a_mistake_is_named(posts, arguments, message):
    assert message in cli("communities", posts, "--encoder", "terms", *arguments, code=1).err


def test_unusable_input_is_named(tmp_path, posts):
    with pytest.raises(PolarError, match='no post has a "community"'):
        ranked([{"author": "ada", "text": "The bus was on time for once."}])
    with pytest.raises(PolarError, match="holds no vectors"):
        rank_communities(pairs="tea:coffee", vectors=tmp_path, settings=Settings())
    with pytest.raises(PolarError, match="is not a FastText model"):
        ranked(drinks(), encoders=f"fasttext:{posts}")
    with archive.open_archive(tmp_path), pytest.raises(PolarError, match="another run is using"):
        ranked(drinks(), vectors=tmp_path)
    (tmp_path / archive.DATABASE).write_text("not a database" * 100)
    with pytest.raises(PolarError, match="cannot use the vectors in"):
        ranked(drinks(), vectors=tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,score\na,1", "no header with the column community"),
        ("community,score\na,1\nb,", "scores 1 communities, and a comparison needs 3"),
        ("community,age,gender\na,1,2", "give --reference-column with one of age, gender"),
        ("community,score\na,1\nb,nan", r"csv:3: 'nan' is not a score"),
        ("community;score\na;0,5", r"csv:2: '0,5' is not a score"),
        ("community,score\na,1\na,2", "csv:3: a has another score further up"),
    ],
)
def test_a_bad_reference_is_named_with_its_line(tmp_path, content, message):
    (path := tmp_path / "reference.csv").write_text(content)
    with pytest.raises(PolarError, match=message):
        read_reference(path)


def test_a_failed_run_keeps_the_saved_posts_and_no_run_overwrites_its_reference(tmp_path, posts):
    kept = ["--vectors", tmp_path / "kept", *PAIR, *QUICK]
    before = cli("communities", posts, *kept).out
    others = [{"author": "ada", "community": name, "text": "The bus was late"} for name in ("trams", "buses")]
    cli("communities", write_posts(tmp_path / "wrong.jsonl", others), *kept, code=1)
    assert cli("communities", *kept).out == before
    (reference := tmp_path / "ranking.csv").write_text(before)
    assert "is an input" in cli("communities", *kept, "--reference", reference, "--out", tmp_path, code=1).err


def test_a_ranked_file_can_be_named_as_a_seed_by_its_path(tmp_path):
    books = [tmp_path / f"{name}.txt" for name in ("tea", "coffee", "both")]
    for path, text in zip(books, ("A pot of tea.", "A cup of coffee.", "A cup of tea, a pot of coffee."), strict=True):
        path.write_text(text)
    by_path = cli("communities", *books, "--pair", f"{books[0]}:{books[1]}", *QUICK).out
    assert by_path == cli("communities", *books, *PAIR, *QUICK).out
