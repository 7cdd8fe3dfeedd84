"""Export any Hugging Face model through torch, into the files that `Network` and `Head` load."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from polar_stream.embedding.building import graph
from polar_stream.embedding.building.files import PROBE, describe, save_graph, save_head
from polar_stream.embedding.building.loading import load, masked_language_model
from polar_stream.embedding.network import MAX_TOKENS, Cores, Network, Tokens
from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

MIN_COSINE = 0.97  # of the exported model against torch's fp32, on average over the probe posts


class _Words(torch.nn.Module):
    """ids (1, tokens) -> the states that the MLM head multiplies by the word embeddings."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        model.get_output_embeddings().forward = lambda states: states

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        states = self.model(**_inputs(self.model, ids)).logits
        return (states[0],)


class _Meaning(torch.nn.Module):
    """ids (1, tokens) -> the sentence embedding."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.encoder = model[0].auto_model
        # Pooled here: the library's own pooling handles padding, with shapes that stop ONNX Runtime's fusion.
        self.pooling = model[1].pooling_mode
        if self.pooling not in ("mean", "cls"):
            raise PolarError(f"the meaning model pools by {self.pooling}; only mean and cls pooling are supported")
        self.rest = torch.nn.Sequential(*list(model)[2:])

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        states = self.encoder(**_inputs(self.encoder, ids)).last_hidden_state
        pooled = states.mean(1) if self.pooling == "mean" else states[:, 0]
        return (self.rest({"sentence_embedding": pooled})["sentence_embedding"],)


def _inputs(model: Any, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    """Left to itself, BERT takes fifteen operators to find that every token is of the first segment."""
    has_segments = getattr(model.config, "type_vocab_size", 0)
    # Without a mask, transformers 5.27 traces to an attention that ONNX Runtime does not recognise.
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    return inputs | ({"token_type_ids": ids * 0} if has_segments else {})


def export(view: str, name: str, precision: str, folder: Path) -> None:
    """Write the model `name` (a hub name or a folder) into the empty `folder`. `view` is words or meaning."""
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        module, model, tokenizer = _words(name) if view == "words" else _sentences(name)
        weights = {key: value.numpy() for key, value in model.named_parameters()}
        cutter = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        describe(weights, cutter, folder, str(tokenizer.mask_token), str(tokenizer.unk_token))
        probes = [torch.tensor([tokenizer(text, truncation=True, max_length=MAX_TOKENS).input_ids]) for text in PROBE]
        expected = [module.eval()(ids)[0] for ids in probes]
        with _quiet():
            fp32 = graph.traced(module, model.config, probes[0], folder / "model.onnx")
            candidates = [graph.quantised(fp32, folder / "model.onnx"), fp32] if precision == "int8" else [fp32]
        if view == "words":
            head = model.get_output_embeddings()
            save_graph(fp32, folder)
            save_head(head.weight.numpy(), head.bias.numpy(), folder)
        _save_faithful(candidates, probes, expected, folder)


def _words(name: str) -> tuple[torch.nn.Module, Any, Any]:
    model = masked_language_model(name, attn_implementation="eager")
    return _Words(model), model, load(transformers.AutoTokenizer.from_pretrained, name)


def _sentences(name: str) -> tuple[torch.nn.Module, Any, Any]:
    options = {"attn_implementation": "eager", "dtype": torch.float32}
    model = load(SentenceTransformer, name, device="cpu", model_kwargs=options)
    return _Meaning(model), model[0].auto_model, model.tokenizer


@contextmanager
def _quiet() -> Iterator[None]:
    """The ONNX tools give advice through the root logger."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _save_faithful(
    candidates: list[onnx.ModelProto], probes: list[torch.Tensor], expected: list[torch.Tensor], folder: Path
) -> None:
    """The first that agrees with torch. The last is in fp32."""
    for model in candidates:
        save_graph(model, folder)
        if (cosine := _agreement(folder, probes, expected)) >= MIN_COSINE:
            return
        if model is not candidates[-1]:
            log.warning("int8 is too coarse for this model (cosine %.3f with fp32), so it runs in fp32", cosine)
    raise PolarError(f"this model cannot be exported to ONNX faithfully (cosine {cosine:.3f} with torch)")


def _agreement(folder: Path, probes: list[torch.Tensor], expected: list[torch.Tensor]) -> float:
    network = Network(folder, Cores(1))
    cosines = []
    for ids, wanted in zip(probes, expected, strict=True):
        found = torch.from_numpy(network.run(Tokens(ids[0].numpy(), np.array([ids.numel()])))[0])
        cosines.append(float(torch.cosine_similarity(found.flatten(), wanted.flatten(), dim=0)))
    return float(np.mean(cosines))
