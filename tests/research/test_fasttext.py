"""`gensim/` holds a small model, saved as 0.2.0 saved them, and the vectors that gensim 4.4 reads from it."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

from harness.commands import cli, write_posts
from polar_stream.errors import PolarError
from polar_stream.research.communities.fasttext import saved_view
from polar_stream.research.communities.fasttext_file import check_model
from polar_stream.stats.vectors import unit
from tests.research.support import PAIR, drinks

SAVED = Path(__file__).with_name("gensim")
MODEL = (SAVED / "model.bin").read_bytes()


def test_a_model_of_the_last_release_gives_the_same_vectors():
    expected, view = json.loads((SAVED / "vectors.json").read_bytes()), saved_view(SAVED / "model.bin")
    assert view.decode(view.encode(list(expected))) == pytest.approx(unit(np.array([*expected.values()])), abs=2e-3)


def test_a_model_that_is_cut_anywhere_is_refused(tmp_path):
    for size in [*range(200), *range(200, len(MODEL), 37), len(MODEL) - 1]:
        (path := tmp_path / "cut.bin").write_bytes(MODEL[:size])
        with pytest.raises(PolarError, match="cut.bin is not a FastText model"):
            check_model(path)


@pytest.mark.parametrize("value", [-1, 0, 2**31 - 1])
@pytest.mark.parametrize("field", ["width", "loss", "model", "slots", "entries", "words"])
def test_a_damaged_header_is_refused(tmp_path, field, value):
    place = {"width": 8, "loss": 32, "model": 36, "slots": 40, "entries": 64, "words": 68}[field]
    (path := tmp_path / "bad.bin").write_bytes(MODEL[:place] + struct.pack("<i", value) + MODEL[place + 4 :])
    with pytest.raises(PolarError, match="bad.bin is not a FastText model"):
        saved_view(path)


def test_damaged_vectors_and_a_missing_file_are_named(tmp_path):
    (path := tmp_path / "bad.bin").write_bytes(MODEL[:2500] + b"\xff" * 2000 + MODEL[4500:])
    with pytest.raises(PolarError, match="are not numbers"):
        saved_view(path).encode(["green tea in the morning"])
    with pytest.raises(PolarError, match="cannot read .*absent.bin"):
        saved_view(tmp_path / "absent.bin")


def test_training_on_one_thread_repeats_exactly_and_leaves_only_the_model(tmp_path):
    posts, models = write_posts(tmp_path / "posts.jsonl", drinks()), []
    for folder in (tmp_path / "first", tmp_path / "second"):
        cli("communities", posts, *PAIR, "--encoder", "fasttext", "--threads", 1, "--vectors", folder)
        (model,) = (path for path in folder.iterdir() if path.name not in ("posts.db", "lock"))
        models.append(model.read_bytes())
    assert len(set(models)) == 1
