"""What the classifier is compared with. Each gives its scores by name, a score for every text."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from models.data import remembered
from polar_stream.embedding.building import hub

_OLD_AXES = """
import json, sys
from polar_stream.axes.catalog import load_axes, shipped_reference
from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.settings import Settings

texts, encoder = json.load(sys.stdin), Encoder(Models(), Settings().cache, threads=1)
axes = load_axes(["hate", "violence"], encoder, shipped_reference(encoder.fingerprint))
features = encoder.encode(texts).features
json.dump({axis.name: axis.score(texts, features, encoder).tolist() for axis in axes}, sys.stdout)
"""


@remembered
def toxic_bert(texts: list[str]) -> dict[str, np.ndarray]:
    import transformers  # slow to import, and not needed once the scores are remembered

    options = {"top_k": None, "truncation": True, "max_length": 128, "batch_size": 16, "device": "cpu"}
    model = transformers.pipeline(
        "text-classification", hub.TOXIC_BERT, revision=hub.REVISIONS[hub.TOXIC_BERT], **options
    )
    order = np.argsort([len(text) for text in texts])
    found = [{head["label"]: head["score"] for head in heads} for heads in model([texts[at] for at in order])]
    return {head: np.array([scores[head] for scores in found])[np.argsort(order)] for head in found[0]}


@remembered
def old_axes(checkout: Path, texts: list[str]) -> dict[str, np.ndarray]:
    """`hate` and `violence` of version 0.2.0, run from a checkout of it."""
    command, env = [sys.executable, "-c", _OLD_AXES], os.environ | {"PYTHONPATH": "."}
    output = subprocess.check_output(command, cwd=checkout, env=env, input=json.dumps(texts).encode())
    return {name: np.array(scores) for name, scores in json.loads(output).items()}
