"""The tools that people use today. Each gives a score, or several, for every post."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import transformers

from models.data import Data, Sample, remembered
from polar_stream.embedding.building.hub import REVISIONS, TOXIC_BERT
from polar_stream.embedding.network import MAX_TOKENS
from polar_stream.stats.association import association
from polar_stream.stats.vectors import unit


def toxic_bert() -> transformers.Pipeline:
    """Detoxify's model."""
    options = {"top_k": None, "truncation": True, "max_length": MAX_TOKENS, "batch_size": 32}
    return transformers.pipeline(
        "text-classification", TOXIC_BERT, revision=REVISIONS[TOXIC_BERT], device="cpu", **options
    )


@remembered
def toxic_bert_heads(texts: Sequence[str]) -> dict[str, np.ndarray]:
    order = np.argsort([len(text) for text in texts])
    found = [{head["label"]: head["score"] for head in heads} for heads in toxic_bert()([texts[at] for at in order])]
    return {head: np.array([scores[head] for scores in found])[np.argsort(order)] for head in found[0]}


def paper_lists(folder: Path) -> dict[str, dict[str, list[str]]]:
    return json.loads((folder / "polar_attributes_hate.json").read_text("utf-8"))


def keywords(data: Data, sample: Sample) -> np.ndarray:
    """How many words of POLAR's slur and incel lists a post has."""
    lists = paper_lists(data.folder)
    words = [word for name, poles in lists.items() if "slurs" in name or "incel" in name for word in poles["pos"]]
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})s?\b", re.IGNORECASE)
    return np.array([len(pattern.findall(row.post.text)) for row in sample.rows])


def polar_s(data: Data, sample: Sample) -> dict[str, np.ndarray]:
    """POLAR's `s` on each of its word lists, for the mean word embedding that its alignment term aims at."""
    vectors = unit(sample.features[:, : data.encoder.words_width])

    def known(words: list[str]) -> np.ndarray:
        return np.array([vector for vector in map(data.encoder.word_vector, words) if vector is not None])

    lists = paper_lists(data.folder).items()
    return {name: association(vectors, known(poles["pos"]), known(poles["neg"]))[0] for name, poles in lists}
