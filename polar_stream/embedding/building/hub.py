"""The Hugging Face models that the project names, each held to one revision."""

from pathlib import Path

from polar_stream.errors import PolarError

WORDS = "google/bert_uncased_L-2_H-128_A-2"
MEANING = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PAPER = "google-bert/bert-base-uncased"
TOXIC_BERT = "unitary/toxic-bert"

# A store records a model's name and refuses other weights under it, so a revision here must never change.
REVISIONS = {
    WORDS: "30b0a37ccaaa32f332884b96992754e246e48c5f",
    MEANING: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    PAPER: "86b5e0934494bd15c9632b12f734a8a67f723594",
    TOXIC_BERT: "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
}


def download(name: str, file: str) -> Path:
    """A file of a model in `REVISIONS`. Once it is in Hugging Face's cache, no request is made."""
    from httpx import HTTPError
    from huggingface_hub import hf_hub_download  # slow to import, and only a first run needs it

    try:
        return Path(hf_hub_download(name, file, revision=REVISIONS[name]))
    except (OSError, HTTPError) as error:
        raise PolarError(
            f"cannot download {file} of the model {name}: {error}\n"
            "The first run needs huggingface.co, or a `cache` folder copied from a machine that has reached it."
        ) from error
