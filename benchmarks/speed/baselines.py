"""The tool that people use today."""

import transformers

from polar_stream.embedding.building.hub import REVISIONS, TOXIC_BERT
from polar_stream.embedding.network import MAX_TOKENS


def toxic_bert() -> transformers.Pipeline:
    """Detoxify's model."""
    options = {"top_k": None, "truncation": True, "max_length": MAX_TOKENS, "batch_size": 32}
    return transformers.pipeline(
        "text-classification", TOXIC_BERT, revision=REVISIONS[TOXIC_BERT], device="cpu", **options
    )
