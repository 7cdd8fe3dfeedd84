"""The export, its cache, and what the encoder promises."""

import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import onnx
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

from harness.commands import cli, write_posts
from polar_stream import PolarError, Recipe
from polar_stream.axes.catalog import load_axes, shipped_reference
from polar_stream.demo.feed import demo_posts, sentences
from polar_stream.embedding.building import bert, hub
from polar_stream.embedding.building.cache import exported, model_key
from polar_stream.embedding.building.export import export
from polar_stream.embedding.building.files import PROBE
from polar_stream.embedding.building.loading import load, masked_language_model
from polar_stream.embedding.classifier.shape import ENGLISH, MULTILINGUAL
from polar_stream.embedding.encoder import CLASSIFIER, Encoder, Models
from polar_stream.embedding.network import Cores, Network, Tokens
from polar_stream.settings import Settings
from polar_stream.stats.vectors import unit

TEXTS = [*PROBE, "Héllo, 世界 😀", "long " * 200]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Runs a command as a plain install would: without torch, and at first with an empty cache."""
    folder = tmp_path_factory.mktemp("plain")
    for name in ("torch", "transformers", "sentence_transformers"):
        (folder / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "POLAR_STREAM_CACHE": str(folder / "cache")}

    def run(*arguments):
        command = [sys.executable, "-c", "from polar_stream.cli import main; main()", *arguments]
        return subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)

    run.cache, run.posts = folder / "cache", write_posts(folder / "posts.jsonl", demo_posts()[-60:])
    run.first = run("watch", run.posts, "--metrics", "off")
    return run


def outputs(folder):
    network = Network(folder, Cores(1))
    return network.run(Tokens.of(network.tokenize(TEXTS)))


def operators(folder):
    graph = onnx.load(folder / "model.onnx", load_external_data=False).graph
    return Counter(node.op_type for outer in graph.node for part in outer.attribute for node in part.g.node)


def test_the_default_models_are_built_without_torch_and_are_those_that_stores_name(plain):
    assert "preparing" in plain.first.stderr
    assert "60 scored" in plain.first.stderr
    assert Encoder(Models(), plain.cache).fingerprint == "6661ba9c87e22ffb-c0ea33e8ff1e4653"
    assert model_key(hub.MEANING) == "40045df3aa4298a4"


@pytest.mark.parametrize("command", [["study"], ["watch", "--metrics", "off", "--words-model", hub.PAPER]])
def test_what_needs_torch_says_how_to_get_it(plain, command):
    result = plain(*command, plain.posts)
    assert result.returncode == 1
    assert "pip install '.[torch]'" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("view", "name", "layers"), [("words", hub.WORDS, 2), ("meaning", hub.MEANING, 6)])
def test_a_default_model_and_its_export_through_torch_are_fused_and_agree(plain, tmp_path, view, name, layers):
    built = exported(view, name, plain.cache)
    export(view, name, "int8", tmp_path)
    for folder in (built, tmp_path):
        found = operators(folder)
        assert (found["QAttention"], found["EmbedLayerNormalization"], found["Softmax"]) == (layers, 1, 0)
    assert json.loads((built / "about.json").read_text()) == json.loads((tmp_path / "about.json").read_text())
    for ours, torchs in zip(outputs(built), outputs(tmp_path), strict=True):
        np.testing.assert_allclose(ours, torchs, atol=1e-5)


def test_the_heads_prior_is_what_the_original_predicts(plain):
    model, tokenizer = masked_language_model(hub.WORDS), load(transformers.AutoTokenizer.from_pretrained, hub.WORDS)
    prior = []
    for text in PROBE:
        ids = torch.tensor([tokenizer(text).input_ids] * 4)
        for shift in range(4):
            ids[shift, 1 + shift : -1 : 4] = tokenizer.mask_token_id
        prior.append(model(ids).logits[ids == tokenizer.mask_token_id].softmax(-1).mean(0).detach().numpy())
    with np.load(exported("words", hub.WORDS, plain.cache) / "head.npz") as head:
        np.testing.assert_allclose(head["prior"], np.mean(prior, axis=0), rtol=1e-3)


@pytest.mark.parametrize(("precision", "cosine"), [("fp32", 0.99999), ("int8", 0.97)])
def test_the_first_layers_of_a_tuned_model_give_torchs_vectors(tmp_path, precision, cosine):
    model, random = load(transformers.AutoModel.from_pretrained, hub.MEANING), np.random.default_rng(0)
    weights = bert.load_weights(hub.MEANING)
    for key in ("encoder.layer.0.attention.self.key.weight", "encoder.layer.1.output.dense.weight"):
        weights[key] = weights[key] + random.normal(0, 0.05, weights[key].shape).astype(np.float32)
    model.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    bert.write_pooled(tmp_path, hub.MEANING, weights, [3], precision)
    posts = Network(tmp_path, Cores(1)).tokenize(TEXTS)
    with torch.no_grad():
        wanted = [model(torch.tensor([post.ids]), output_hidden_states=True).hidden_states[3].mean(1) for post in posts]
    assert np.sum(unit(outputs(tmp_path)[0]) * unit(np.concatenate(wanted)), axis=1).min() > cosine


def test_every_default_model_is_loaded_at_its_revision():
    for name in (Models().words_model, ENGLISH.model, MULTILINGUAL.model, Recipe().model):
        assert len(load(lambda _, revision: revision, name)) == 40


def test_a_first_run_without_the_hub_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(PolarError, match=f"(?s)cannot download .* {hub.WORDS}.*needs huggingface.co"):
        Encoder(Models(), tmp_path)


@pytest.mark.parametrize(("model", "mean", "least"), [(hub.MEANING, 0.98, 0.95), (CLASSIFIER, 0.9, 0.8)])
def test_the_meaning_view_is_the_sentence_encoders(encoder, model, mean, least):
    texts, chosen = sentences("ordinary")[:40], Encoder(Models(meaning_model=model), Settings().cache)
    ours = chosen.encode(texts).vectors[:, encoder.words_width : encoder.width]
    cosines = np.sum(ours * load(SentenceTransformer, hub.MEANING, device="cpu").encode(texts), axis=1)
    assert cosines.mean() > mean
    assert cosines.min() > least
    assert chosen.fingerprint == encoder.fingerprint


@pytest.mark.parametrize("text", ["one run gives both the meaning and the labels", "and for a long post too " * 900])
def test_the_meaning_and_the_labels_take_one_run(encoder, text):
    with patch.object(Network, "run", autospec=True, side_effect=Network.run) as run:
        encoder.encode([text])
        encoder.classifier.chances([text], ["en"])
    assert sorted(call.args[0].folder.name.split("-")[0] for call in run.call_args_list) == ["classifier", "words"]


@given(st.lists(st.text(min_size=1, max_size=300), min_size=1, max_size=4))
def test_a_vector_is_finite_and_the_same_in_any_batch(encoder, texts):
    together = encoder.encode(texts).vectors
    assert np.isfinite(together).all()
    assert np.array_equal(together[-1], encoder.run(texts[-1:])[0][0])


def test_a_folder_is_exported_once_through_an_interrupted_and_two_concurrent_runs(tmp_path, encoder):
    model, cache = tmp_path / "model", tmp_path / "cache"
    for kind in (transformers.AutoModelForMaskedLM, transformers.AutoTokenizer):
        load(kind.from_pretrained, hub.WORDS).save_pretrained(model)
    folder = exported("words", str(model), cache)
    (folder / "model.onnx").write_bytes(b"half a model")
    folder.rename(folder.with_suffix(".partial"))  # as a killed export leaves it

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: Encoder(Models("fast", str(model)), cache), range(2))

    assert [path for path in cache.iterdir() if path.is_dir()] == [folder]
    assert first.fingerprint == second.fingerprint == encoder.fingerprint.split("-")[0]
    assert np.array_equal(*(found.encode(["good morning"]).vectors for found in (first, second)))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(PolarError, match=f"cannot load the model {tmp_path}"):
        Encoder(Models("fast", str(tmp_path)), tmp_path / "cache")


def test_after_the_export_watch_needs_neither_torch_nor_the_hub(tmp_path):
    posts = write_posts(tmp_path / "posts.jsonl", demo_posts()[-60:])
    cli("watch", posts, "--metrics", "off")
    loaded = "print([name for name in ('torch', 'transformers', 'huggingface_hub') if name in sys.modules])"
    program = f"import sys; from polar_stream.cli import main; main(standalone_mode=False); {loaded}"
    result = subprocess.run([sys.executable, "-c", program, "watch", posts, "--metrics", "off"], capture_output=True)
    assert result.stdout.splitlines()[-1:] == [b"[]"], result.stderr
    assert b"60 scored" in result.stderr
    assert b"preparing" not in result.stderr


def test_an_axis_of_minilms_vectors_scores_the_estimate_alike(encoder):
    exact = Encoder(Models(meaning_model=hub.MEANING), Settings().cache)
    texts = sentences("ordinary")[:100]
    for axis in load_axes(["promo", "newswire"], exact, shipped_reference(exact.fingerprint)):
        estimated, own = (
            axis.scorer.project(one.encode(texts).vectors) + axis.scorer.offset for one in (encoder, exact)
        )
        assert np.corrcoef(estimated, own)[0, 1] > 0.9
        assert np.mean(estimated > axis.threshold) <= np.mean(own > axis.threshold) + 0.02
