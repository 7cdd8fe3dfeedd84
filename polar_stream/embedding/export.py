"""Turn a Hugging Face model into int8 ONNX. The only module that imports torch, and only on first use."""

import hashlib
import json
import logging
import warnings
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from sentence_transformers import SentenceTransformer

from polar_stream.embedding.network import MAX_TOKENS, Network
from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

MIN_COSINE = 0.97  # of the exported model against torch's fp32, on average over the probe posts
PROBE = resources.files(__package__).joinpath("probe.txt").read_text("utf-8").splitlines()


class _Words(torch.nn.Module):
    """ids (1, tokens) -> the state that the MLM head multiplies by the word embeddings, (tokens, width)."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        model.get_output_embeddings().forward = lambda states: states

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids).logits[0]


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
        layers = self.encoder(input_ids=ids, output_hidden_states=True).hidden_states
        pooled = layers[-1].mean(1) if self.pooling == "mean" else layers[-1][:, 0]
        sentence = self.rest({"sentence_embedding": pooled})["sentence_embedding"]
        return sentence[0], layers[len(layers) // 2][0].mean(0)


class _Review(torch.nn.Module):
    """ids (1, tokens) -> the mean state two thirds of the way up, then that of the last layer."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.encoder = model[0].auto_model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        layers = self.encoder(input_ids=ids, output_hidden_states=True).hidden_states
        return torch.cat([layers[2 * len(layers) // 3][0].mean(0), layers[-1][0].mean(0)])


def export(view: str, name: str, folder: Path) -> None:
    """Write the model `name` (a hub name or a folder) into the empty `folder`. `view` is words, meaning or review."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        if view == "words":
            _export_words(name, folder)
        else:
            _export_sentences(name, folder, _Meaning if view == "meaning" else _Review)


def _export_words(name: str, folder: Path) -> None:
    load = transformers.AutoModelForMaskedLM.from_pretrained
    model, loading = _load(load, name, attn_implementation="eager", dtype=torch.float32, output_loading_info=True)
    if loading["missing_keys"]:
        raise PolarError(f"{name} has no trained masked-language-model head, so it cannot be the words model")
    tokenizer = _load(transformers.AutoTokenizer.from_pretrained, name)
    _describe(model, tokenizer, folder)
    head = model.get_output_embeddings()
    embeddings, bias = head.weight.numpy(), head.bias.numpy()
    np.savez(folder / "head.npz", embeddings=embeddings, bias=bias, prior=_prior(model, tokenizer))
    _to_onnx(_Words(model).eval(), model.config, tokenizer, folder)


def _export_sentences(name: str, folder: Path, outputs: Callable[[Any], Any]) -> None:
    options = {"attn_implementation": "eager", "dtype": torch.float32}
    model = _load(SentenceTransformer, name, device="cpu", model_kwargs=options)
    encoder = model[0].auto_model
    _describe(encoder, model.tokenizer, folder)
    _to_onnx(outputs(model).eval(), encoder.config, model.tokenizer, folder)


def _load(load: Callable[..., Any], name: str, **options: Any) -> Any:
    try:
        return load(name, **options)
    except (OSError, ValueError) as error:
        raise PolarError(
            f"cannot load the model {name}: {str(error).splitlines()[0]}\n"
            "Give a Hugging Face name (the first run needs the network) or a folder that holds the model."
        ) from error


def _describe(model: Any, tokenizer: Any, folder: Path) -> None:
    """Save the tokenizer, and a fingerprint that is the same wherever these weights were loaded from."""
    digest = hashlib.sha256()
    for _, weights in sorted(model.named_parameters()):
        digest.update(weights.numpy().tobytes())
    about = {"fingerprint": digest.hexdigest()[:16], "mask": tokenizer.mask_token_id, "unknown": tokenizer.unk_token_id}
    (folder / "about.json").write_text(json.dumps(about))
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))


def _prior(model: Any, tokenizer: Any) -> np.ndarray:
    """How often the model predicts each word of its vocabulary for a masked position, (vocabulary,)."""
    predictions = []
    for text in PROBE:
        ids = torch.tensor([tokenizer(text).input_ids] * 4)
        for shift in range(4):
            ids[shift, 1 + shift : -1 : 4] = tokenizer.mask_token_id
        predictions.append(model(input_ids=ids).logits[ids == tokenizer.mask_token_id].softmax(-1).mean(0))
    return torch.stack(predictions).mean(0).numpy()


def _to_onnx(module: torch.nn.Module, config: Any, tokenizer: Any, folder: Path) -> None:
    """Trace, fuse and quantise; keep fp32 if int8 strays from torch."""
    probes = [torch.tensor([tokenizer(text, truncation=True, max_length=MAX_TOKENS).input_ids]) for text in PROBE]
    expected = [module(ids) for ids in probes]
    fp32, path = folder / "fp32.onnx", folder / "model.onnx"
    logging.disable(logging.WARNING)  # the ONNX tools give advice through the root logger
    try:
        # ONNX Runtime recognises attention in traced graphs up to opset 17.
        names = {"input_names": ["ids"], "dynamic_axes": {"ids": {1: "tokens"}}}
        torch.onnx.export(module, (probes[0],), fp32, dynamo=False, opset_version=17, **names)
        fused = optimize_model(str(fp32), "bert", config.num_attention_heads, config.hidden_size, opt_level=0)
        del fused.model.graph.value_info[:]  # shapes noted while tracing, which hold for the probe alone
        fused.save_model_to_file(str(fp32))
        # Seven-bit weights cannot saturate on a CPU without VNNI, so every CPU gets the same model.
        quantize_dynamic(
            fp32,
            path,
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        logging.disable(logging.NOTSET)
    if (cosine := _agreement(folder, probes, expected)) < MIN_COSINE:
        log.warning("int8 is too coarse for this model (cosine %.3f with fp32), so it runs in fp32", cosine)
        fp32.replace(path)
        if (cosine := _agreement(folder, probes, expected)) < MIN_COSINE:
            raise PolarError(f"this model cannot be exported to ONNX faithfully (cosine {cosine:.3f} with torch)")
    fp32.unlink(missing_ok=True)


def _agreement(folder: Path, probes: list[torch.Tensor], expected: list[Any]) -> float:
    network = Network(folder)
    cosines = []
    for ids, outputs in zip(probes, expected, strict=True):
        wanted = outputs[0] if isinstance(outputs, tuple) else outputs
        found = torch.from_numpy(network.run(ids[0].numpy())[0])
        cosines.append(float(torch.cosine_similarity(found.flatten(), wanted.flatten(), dim=0)))
    return float(np.mean(cosines))
