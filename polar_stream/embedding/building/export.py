"""Turn a Hugging Face model into the files that `Network` and `Head` load. It needs torch, and runs on first use."""

import hashlib
import json
import logging
import warnings
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from polar_stream.embedding.building import graph
from polar_stream.embedding.building.loading import load, masked_language_model
from polar_stream.embedding.network import MAX_TOKENS, Cores, Network, Tokens
from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

MIN_COSINE = 0.97  # of the exported model against torch's fp32, on average over the probe posts
PROBE = resources.files(__package__).joinpath("probe.txt").read_text("utf-8").splitlines()


class _Words(torch.nn.Module):
    """ids (1, tokens) -> the states that the MLM head multiplies by the word embeddings, and their mean."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        model.get_output_embeddings().forward = lambda states: states

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.model(**_inputs(self.model, ids)).logits
        return states[0], states.mean(1)


class _Meaning(torch.nn.Module):
    """ids (1, tokens) -> the sentence embedding, and the mean state of the middle layer."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.encoder = model[0].auto_model
        # Pooled here: the library's own pooling handles padding, with shapes that stop ONNX Runtime's fusion.
        self.pooling = model[1].pooling_mode
        if self.pooling not in ("mean", "cls"):
            raise PolarError(f"the meaning model pools by {self.pooling}; only mean and cls pooling are supported")
        self.rest = torch.nn.Sequential(*list(model)[2:])

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        layers = self.encoder(**_inputs(self.encoder, ids), output_hidden_states=True).hidden_states
        pooled = layers[-1].mean(1) if self.pooling == "mean" else layers[-1][:, 0]
        sentence = self.rest({"sentence_embedding": pooled})["sentence_embedding"]
        return sentence, layers[len(layers) // 2].mean(1)


class _Review(torch.nn.Module):
    """ids (1, tokens) -> the mean state two thirds of the way up, then that of the last layer."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.encoder = model[0].auto_model

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        layers = self.encoder(**_inputs(self.encoder, ids), output_hidden_states=True).hidden_states
        return (torch.cat([layers[2 * len(layers) // 3].mean(1), layers[-1].mean(1)], dim=1),)


def _inputs(model: Any, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    """Left to itself, BERT takes fifteen operators to find that every token is of the first segment."""
    has_segments = getattr(model.config, "type_vocab_size", 0)
    return {"input_ids": ids, **({"token_type_ids": ids * 0} if has_segments else {})}


def export(view: str, name: str, precision: str, folder: Path) -> None:
    """Write the model `name` (a hub name or a folder) into the empty `folder`. `view` is words, meaning or review."""
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        module, model, tokenizer = _words(name) if view == "words" else _sentences(name, view)
        _describe(model, tokenizer, folder)
        if view == "words":
            _save_head(model, tokenizer, folder)
        _to_onnx(module.eval(), model.config, tokenizer, precision, folder)


def _words(name: str) -> tuple[torch.nn.Module, Any, Any]:
    model = masked_language_model(name, attn_implementation="eager")
    return _Words(model), model, load(transformers.AutoTokenizer.from_pretrained, name)


def _sentences(name: str, view: str) -> tuple[torch.nn.Module, Any, Any]:
    options = {"attn_implementation": "eager", "dtype": torch.float32}
    model = load(SentenceTransformer, name, device="cpu", model_kwargs=options)
    return (_Meaning if view == "meaning" else _Review)(model), model[0].auto_model, model.tokenizer


def _describe(model: Any, tokenizer: Any, folder: Path) -> None:
    """Save the tokenizer, and a fingerprint that is the same wherever these weights were loaded from."""
    digest = hashlib.sha256()
    for _, weights in sorted(model.named_parameters()):
        digest.update(weights.numpy().tobytes())
    cutter = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    cutter.no_padding()
    cutter.enable_truncation(MAX_TOKENS)
    cutter.save(str(folder / "tokenizer.json"), pretty=False)
    about = {
        "fingerprint": digest.hexdigest()[:16],
        "vocabulary": hashlib.sha256(cutter.to_str().encode()).hexdigest()[:16],
        "mask": tokenizer.mask_token_id,
        "unknown": tokenizer.unk_token_id,
    }
    (folder / "about.json").write_text(json.dumps(about))


def _save_head(model: Any, tokenizer: Any, folder: Path) -> None:
    """With what its predictions for the probe posts say: how often it expects each word, and the loss's curvature."""
    head, prior, between = model.get_output_embeddings(), [], []
    for text in PROBE:
        ids = torch.tensor([tokenizer(text).input_ids] * 4)
        for shift in range(4):
            ids[shift, 1 + shift : -1 : 4] = tokenizer.mask_token_id
        states = model(input_ids=ids).logits[ids == tokenizer.mask_token_id]
        chances = (states @ head.weight.T + head.bias).softmax(-1)
        expected = chances @ head.weight
        prior.append(chances.mean(0))
        between.append(expected.T @ expected / len(expected))
    usual = torch.stack(prior).mean(0)
    # The Hessian of the loss in the author's vector is the covariance of the predicted word's embedding.
    curvature = (head.weight.T * usual) @ head.weight - torch.stack(between).mean(0)
    np.savez(folder / "head.npz", embeddings=head.weight, bias=head.bias, prior=usual, curvature=curvature)


def _to_onnx(module: torch.nn.Module, config: Any, tokenizer: Any, precision: str, folder: Path) -> None:
    """Keeps fp32 if int8 strays from torch."""
    probes = [torch.tensor([tokenizer(text, truncation=True, max_length=MAX_TOKENS).input_ids]) for text in PROBE]
    expected = [module(ids)[0] for ids in probes]
    path = folder / "model.onnx"
    logging.disable(logging.WARNING)  # the ONNX tools give advice through the root logger
    try:
        fp32 = graph.traced(module, config, probes[0], path)
        candidates = [graph.quantised(fp32, path), fp32] if precision == "int8" else [fp32]
    finally:
        logging.disable(logging.NOTSET)
    for model in candidates:
        onnx.save(graph.for_each_post(model), path)
        if (cosine := _agreement(folder, probes, expected)) >= MIN_COSINE:
            return
        if model is not fp32:
            log.warning("int8 is too coarse for this model (cosine %.3f with fp32), so it runs in fp32", cosine)
    raise PolarError(f"this model cannot be exported to ONNX faithfully (cosine {cosine:.3f} with torch)")


def _agreement(folder: Path, probes: list[torch.Tensor], expected: list[torch.Tensor]) -> float:
    network = Network(folder, Cores(1))
    cosines = []
    for ids, wanted in zip(probes, expected, strict=True):
        found = torch.from_numpy(network.run(Tokens(ids[0].numpy(), np.array([ids.numel()])))[0])
        cosines.append(float(torch.cosine_similarity(found.flatten(), wanted.flatten(), dim=0)))
    return float(np.mean(cosines))
