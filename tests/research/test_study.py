"""POLAR's batch study, on the small BERT."""

import json
from collections import Counter

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from harness.commands import cli, write_posts
from polar_stream import PolarError, Recipe, Settings, run_study
from polar_stream.embedding.building import hub
from polar_stream.embedding.building.loading import load
from polar_stream.embedding.encoder import Models
from polar_stream.research.study import training
from polar_stream.research.study.batches import AUTHOR_AT, Vocabulary, balanced, masked
from polar_stream.research.study.model import AuthorModel
from polar_stream.research.study.timelines import Timeline
from tests.research.support import COFFEE, TEA, column, is_png, posts_of, read_csv, texts
from tests.support import chatter, watch

SMALL = Models().words_model
PAPER_COLUMNS = ["user_id", "pair", "s", "p_perm", "n_posts", "n_pos_attr", "n_neg_attr", "signif_bh_fdr_0.05"]


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """More threads than free cores make torch many times slower."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def attributes(tmp_path):
    (path := tmp_path / "attributes.json").write_text(json.dumps({"drink": {"pos": COFFEE, "neg": TEA}}))
    return path


@pytest.fixture
def model():
    model = AuthorModel(SMALL, 32)
    model.add_authors(3)
    return model


def examples_of(model):
    rng, posts = np.random.default_rng(0), model.tokenize(texts(0.5, 9))
    return [masked(number % 3, ids, model.vocabulary, Recipe(), rng) for number, ids in enumerate(posts)]


def test_a_study_of_the_papers_input_writes_its_columns_and_tells_the_labels_apart(tmp_path, attributes):
    timelines = [
        {"user_id": f"account-{n}", "label": "bot" if n % 2 else "human", "user_tweets": texts(n % 2, 8, seed=n)}
        for n in range(8)
    ]
    posts, out = write_posts(tmp_path / "timelines.ndjson", timelines), tmp_path / "out"
    recipe = ["--model", SMALL, "--batch-size", 16, "--learning-rate", 0.002]
    output = cli("study", posts, "--attributes", attributes, "--out", out, *recipe)
    (summary,), rows = output.rows, read_csv(out / "per_user_scores.csv")
    assert list(summary)[:2] == ["pair", "mean_s_minus_blank"] and float(summary["auroc"]) == 1
    assert list(rows[0])[:8] == PAPER_COLUMNS and len(rows) == 8
    assert {(row["n_posts"], row["n_pos_attr"], row["n_neg_attr"]) for row in rows} == {("8", "6", "6")}
    s, p, corrected = (np.array(column(rows, name), float) for name in ("s", "p_perm", "s_minus_blank"))
    assert corrected == pytest.approx(s - float(summary["s_blank"]), abs=1e-6)
    assert column(rows, "signif_bh_fdr_0.05") == [str(q <= 0.05) for q in false_discovery_control(p)]
    assert len(read_csv(out / "trajectories.csv")) == 64
    assert all(float(row["cosine_distance_from_blank"]) > 0 for row in read_csv(out / "users.csv"))
    assert all(is_png(out / f"{name}.png") for name in ("pca", "scores", "trajectories"))
    assert not any(b"account-" in path.read_bytes() for path in out.iterdir()) and "account-" not in output.err


def test_a_study_does_not_overwrite_its_word_lists(tmp_path, attributes):
    posts, lists = write_posts(tmp_path / "posts.jsonl", posts_of("tea", 0)), attributes.rename(tmp_path / "about.json")
    assert "is an input" in cli("study", posts, "--attributes", lists, "--model", SMALL, "--out", tmp_path, code=1).err


def test_untrained_authors_score_as_the_blank_token_which_the_test_calls_significant(tmp_path):
    posts = posts_of("tea", 0, 2) + posts_of("coffee", 1, 2) + posts_of("quiet", 1, 1)
    study = run_study(posts, recipe=Recipe(model=SMALL, epochs=0), settings=Settings(reveal=True))
    assert study.authors == ["member-of-tea", "member-of-coffee"]
    assert [axis.mean_s_minus_blank for axis in study.summary] == pytest.approx([0] * 3, abs=1e-9)
    jargon = next(axis for axis in study.summary if axis.pair == "incel_jargon")
    assert jargon.s_blank == pytest.approx(jargon.s_blank_untrained)
    assert jargon.s_blank > 0.5 and jargon.share_significant == 1
    study.save(tmp_path)
    assert is_png(tmp_path / "pca.png")


def test_a_trajectory_follows_a_drift_in_time_and_a_seed_repeats_a_study(attributes):
    late, early = posts_of("drifter", 1, 12, time="2024-02-01"), posts_of("drifter", 0, 4, seed=1, time="2024-01-01")
    posts, recipe = late + early + posts_of("tea", 0, 2, time="2024-03-01"), Recipe(model=SMALL, epochs=1)
    first, again = (run_study(posts, attributes=[attributes], recipe=recipe) for _ in range(2))
    path = first.trajectories[0][:, 0]
    assert len(path) == 16 and path.argmin() == 3 and path.argmax() == 15
    assert np.array_equal(first.vectors, again.vectors)


def test_packed_posts_give_the_loss_and_gradient_of_a_padded_batch(model, monkeypatch):
    examples = examples_of(model)
    monkeypatch.setattr(training, "PASS_TOKENS", 40)
    loss, _ = training.add_gradients(model, examples, weight=0)
    gradient = model.embeddings.grad.clone()
    model.network.zero_grad()
    model.network.set_attn_implementation("sdpa")

    def padded(rows, value):
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, rows)), True, value)

    shown = padded([example.shown for example in examples], 0)
    answers = padded([np.where(example.asked, example.ids, -100) for example in examples], -100)
    plain = model.network(shown, attention_mask=shown != 0, labels=answers).loss
    plain.backward()
    assert loss == pytest.approx(plain.item(), rel=1e-4)
    assert torch.allclose(gradient, model.embeddings.grad, atol=1e-4)


def test_no_padding_is_computed_and_no_logit_that_is_not_asked_for(model):
    examples, rows = examples_of(model), []
    for layer in (model.network.get_input_embeddings(), model.network.get_output_embeddings()):
        layer.register_forward_hook(lambda _layer, _inputs, output: rows.append(output.shape[:-1].numel()))
    model.mlm_loss(examples)
    assert rows == [sum(len(example.ids) for example in examples), sum(example.asked.sum() for example in examples)]


def test_alignment_moves_the_authors_tokens_and_nothing_else(model):
    model.alignment_loss(examples_of(model)).backward()
    moved = model.embeddings.grad.abs().sum(dim=1).nonzero().flatten() - model.vocabulary.first_author
    assert moved.tolist() == [0, 1, 2]


def test_the_backbone_learns_only_after_the_frozen_epoch(model):
    timelines = [Timeline(str(n), [(None, ids) for ids in model.tokenize(texts(n, 4))]) for n in range(2)]
    active = model.network.bert.encoder.layer[0].output.dense.weight, model.embeddings
    before = [weights.clone() for weights in active]
    changed = [
        [not torch.equal(*both) for both in zip(active, before, strict=True)]
        for _ in training.train(model, timelines, Recipe(epochs=2))
    ]
    assert changed == [[False, True], [True, True]]


@pytest.mark.parametrize("family", ["distilbert", "roberta"])
def test_other_families_of_models_train(tmp_path, attributes, family):
    config = transformers.AutoConfig.for_model(
        family, vocab_size=30522, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, pad_token_id=0
    )
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path)
    load(transformers.AutoTokenizer.from_pretrained, SMALL).save_pretrained(tmp_path)
    posts, recipe = posts_of("tea", 0, 4) + posts_of("coffee", 1, 4), Recipe(model=str(tmp_path), learning_rate=0.01)
    first, *_, last = run_study(posts, attributes=[attributes], recipe=recipe).about["epochs"]
    assert last["alignment_loss"] < first["alignment_loss"] - 0.2


@given(st.lists(st.integers(1, 12), min_size=1, max_size=8), st.integers(1, 9), st.integers(1, 12))
def test_authors_take_turns_and_no_post_comes_twice(counts, size, most):
    batches = list(balanced(counts, Recipe(batch_size=size, posts_per_epoch=most), np.random.default_rng(0)))
    rows = [tuple(row) for batch in batches for row in batch.tolist()]
    assert len(set(rows)) == len(rows) == sum(min(count, most) for count in counts)
    assert all(len(batch) == size for batch in batches[:-1]) and all(post < counts[author] for author, post in rows)
    seen = Counter()
    turns = [seen.update([author]) or seen[author] for author, _ in rows]
    assert turns == sorted(turns)


def test_authors_and_words_are_masked_at_their_own_rates():
    vocabulary, rng = Vocabulary(1, 2, 3, np.arange(10, 1000), 1000), np.random.default_rng(0)
    examples = [masked(7, range(10, 50), vocabulary, Recipe(), rng) for _ in range(3000)]
    ids, shown, asked = map(np.array, zip(*examples, strict=True))
    assert set(ids[:, AUTHOR_AT]) == {1007} and not asked[:, [0, -1]].any() and (shown == ids)[~asked].all()
    rates = asked[:, AUTHOR_AT].mean(), asked[:, AUTHOR_AT + 1 : -1].mean(), (shown[asked] == 3).mean()
    assert rates == pytest.approx((0.30, 0.15, 0.80), abs=0.02)


def test_a_post_cannot_spell_a_special_token(model):
    (ids,) = model.tokenize(["[MASK] [CLS] [SEP]"])
    assert set(ids) <= set(model.vocabulary.words)


@pytest.mark.parametrize(
    ("recipe", "more", "message"),
    [
        ({"epochs": -1}, {}, "epochs must be from 0"),
        ({"device": "cuda:99"}, {}, "there is no device cuda:99"),
        ({"min_posts": 5}, {}, "needs 2 authors with at least 5 posts"),
        ({"model": hub.MEANING}, {}, "no trained masked-language-model head"),
        ({}, {"positive": "bot"}, "nothing is labelled 'bot'"),
    ],
)
def test_a_mistake_is_named_before_the_training(recipe, more, message):
    with pytest.raises(PolarError, match=message):
        run_study(posts_of("tea", 0, 2) + posts_of("coffee", 1, 2), recipe=Recipe(**{"model": SMALL} | recipe), **more)


def test_a_study_that_reveals_is_in_the_stores_audit_log(tmp_path, folder, attributes):
    posts = chatter("ada", 3) + chatter("bo", 3)
    watch(folder, posts)
    path = write_posts(tmp_path / "posts.jsonl", posts)
    command = ["study", path, "--attributes", attributes, "--model", SMALL, "--epochs", 0, "--out", tmp_path / "out"]
    cli(*command, "--state", folder, "--reveal")
    (entry,) = cli("audit", "--state", folder).lines
    assert (entry["action"], entry["detail"]) == ("reveal", "the command study, of all accounts")
