"""Write the files of a model's folder, which `Network` and `Head` load."""

import hashlib
import json
from collections.abc import Mapping
from importlib import resources
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from tokenizers import Tokenizer

from polar_stream.embedding.network import MAX_TOKENS, Cores, Network, Tokens

PROBE = resources.files(__package__).joinpath("probe.txt").read_text("utf-8").splitlines()


def describe(
    weights: Mapping[str, np.ndarray], tokenizer: Tokenizer, folder: Path, mask: str = "[MASK]", unknown: str = "[UNK]"
) -> None:
    """Save the tokenizer, and a fingerprint that is the same wherever these weights were loaded from."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(np.ascontiguousarray(weights[name]).data)
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    about = {
        "fingerprint": digest.hexdigest()[:16],
        "mask": tokenizer.token_to_id(mask),
        "unknown": tokenizer.token_to_id(unknown),
    }
    (folder / "about.json").write_text(json.dumps(about))


def save_graph(model: onnx.ModelProto, folder: Path) -> None:
    """`model` takes one post. What is saved takes `Tokens` and joins their rows, so that no Python loop is needed."""
    one = model.graph
    # Weights inside the loop would be copied many times as the graph is loaded.
    body = helper.make_graph(one.node, "post", one.input, one.output)
    each, joined = ([f"{kind}_{index}" for index in range(len(one.output))] for kind in ("each", "joined"))
    nodes = [
        helper.make_node("Constant", [], ["first_axis"], value_ints=[0]),
        helper.make_node("Unsqueeze", ["ids", "first_axis"], ["row"]),
        helper.make_node("SplitToSequence", ["row", "lengths"], ["posts"], axis=1),
        helper.make_node("SequenceMap", ["posts"], each, body=body),
        *(helper.make_node("ConcatFromSequence", [a], [b], axis=0) for a, b in zip(each, joined, strict=True)),
    ]
    inputs = [helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [None]) for name in ("ids", "lengths")]
    outputs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in joined]
    graph = helper.make_graph(nodes, "posts", inputs, outputs, one.initializer)
    looped = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    onnx.save(looped, folder / "model.onnx")


def save_head(embeddings: np.ndarray, bias: np.ndarray, folder: Path) -> None:
    """With what its predictions for the probe posts say: how often it expects each word, and the loss's curvature.

    The folder must hold the rest of the words model, in fp32.
    """
    network, prior, between = Network(folder, Cores(1)), [], []
    for post in network.tokenize(PROBE):
        ids = np.array([post.ids] * 4, np.int64)
        for shift in range(4):
            ids[shift, 1 + shift : -1 : 4] = network.mask
        states = network.run(Tokens(ids.ravel(), np.full(4, len(post), np.int64)))[0]
        logits = states[ids.ravel() == network.mask] @ embeddings.T + bias
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        expected = chances @ embeddings
        prior.append(chances.mean(axis=0))
        between.append(expected.T @ expected / len(expected))
    usual = np.mean(prior, axis=0)
    # The Hessian of the loss in the author's vector is the covariance of the predicted word's embedding.
    curvature = (embeddings.T * usual) @ embeddings - np.mean(between, axis=0)
    np.savez(folder / "head.npz", embeddings=embeddings, bias=bias, prior=usual, curvature=curvature)
