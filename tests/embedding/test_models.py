"""The export, its cache, and what the encoder promises."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

from harness.commands import cli, write_posts
from polar_stream import PolarError
from polar_stream.demo.feed import demo_posts, sentences
from polar_stream.embedding.building.cache import exported
from polar_stream.embedding.encoder import Encoder, Models


def test_the_meaning_view_is_the_sentence_encoders(encoder):
    texts = sentences("ordinary")[:40]
    ours = encoder.encode(texts).features[:, encoder.words_width : encoder.width]
    cosines = np.sum(ours * SentenceTransformer(Models().meaning_model, device="cpu").encode(texts), axis=1)
    assert cosines.mean() > 0.98
    assert cosines.min() > 0.95


@given(st.lists(st.text(min_size=1, max_size=300), min_size=1, max_size=4))
def test_a_vector_is_finite_and_the_same_in_any_batch(encoder, texts):
    together = encoder.encode(texts).features
    assert np.isfinite(together).all()
    assert np.array_equal(together[-1], encoder.encode(texts[-1:]).features[0])


def test_a_folder_is_exported_once_through_an_interrupted_and_two_concurrent_runs(tmp_path, encoder):
    model, cache = tmp_path / "model", tmp_path / "cache"
    for kind in (transformers.AutoModelForMaskedLM, transformers.AutoTokenizer):
        kind.from_pretrained(Models().words_model).save_pretrained(model)
    folder = exported("words", str(model), cache)
    (folder / "model.onnx").write_bytes(b"half a model")
    folder.rename(folder.with_suffix(".partial"))  # as a killed export leaves it

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: Encoder(Models("fast", str(model)), cache), range(2))

    assert [path for path in cache.iterdir() if path.is_dir()] == [folder]
    assert first.fingerprint == second.fingerprint == encoder.fingerprint.split("-")[0]
    assert np.array_equal(*(found.encode(["good morning"]).features for found in (first, second)))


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
