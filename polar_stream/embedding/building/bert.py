"""A plain BERT, from its weights to the folder that `Network` loads, without torch."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from tokenizers import Tokenizer

from polar_stream.embedding.building import hub
from polar_stream.embedding.building.files import describe, save_graph

type Weights = Mapping[str, np.ndarray]  # float32, named as in transformers' BertModel

WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
_TABLE_FILE = "embeddings.bin"
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
_LEVELS = 64  # seven bits cannot saturate on a CPU without VNNI, so every CPU gets the same model


def load_weights(base: str) -> dict[str, np.ndarray]:
    """Of a model in `hub.REVISIONS`."""
    with safe_open(hub.download(base, "model.safetensors"), "np") as file:
        names = [name for name in file.offset_keys() if not name.endswith("position_ids")]
        return {name.removeprefix("bert."): file.get_tensor(name) for name in names}


def load_tokenizer(base: str) -> Tokenizer:
    return Tokenizer.from_file(str(hub.download(base, "tokenizer.json")))


def write_pooled(folder: Path, base: str, weights: Weights, layers: Sequence[int], precision: str = "int8") -> None:
    """A model with `base`'s shape and tokenizer. Its outputs are a post's mean state after each of `layers` layers.

    It goes no deeper than that, and `weights` need not either.
    """
    graph = Graph(base, weights, precision)
    states = graph.states(max(layers))
    graph.save([graph.mean(states[layer]) for layer in layers], folder)
    describe(weights, load_tokenizer(base), folder)


class Graph:
    """The operators that one post goes through, fused as ONNX Runtime's optimiser would. Values go by their names."""

    def __init__(self, base: str, weights: Weights, precision: str) -> None:
        self._config = json.loads(hub.download(base, "config.json").read_text())
        self._weights, self._int8 = weights, precision == "int8"
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def states(self, layers: int) -> list[str]:
        """The embedded post and then each layer's output, all (1, tokens, width)."""
        states = [self._embedded()]
        for index in range(layers):
            layer = f"encoder.layer.{index}"
            attended = self._attention(states[-1], f"{layer}.attention.self")
            attended = self._residual(attended, states[-1], f"{layer}.attention.output")
            widened = self.gelu(attended, f"{layer}.intermediate.dense")
            states.append(self._residual(widened, attended, f"{layer}.output"))
        return states

    def mean(self, states: str) -> str:
        """Over the post's tokens, (1, width)."""
        return self.node("ReduceMean", states, axes=[1], keepdims=0)

    def rows(self, states: str) -> str:
        """(tokens, width)."""
        return self.node("Gather", states, np.array(0, np.int64), axis=0)

    def gelu(self, states: str, dense: str) -> str:
        return self.node("BiasGelu", self._product(states, dense), self._weights[f"{dense}.bias"], domain=_FUSED)

    def normalised(self, states: str, module: str) -> str:
        return self.node("LayerNormalization", states, *self._norm(module), epsilon=self._config["layer_norm_eps"])

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self._node(operator, inputs, 1, **attributes)[0]

    def save(self, outputs: Sequence[str], folder: Path) -> None:
        # ONNX Runtime maps a file of its own into memory. So only the words that occur take any, and workers share it.
        words = self._weights[WORD_EMBEDDINGS]
        words.tofile(folder / _TABLE_FILE)
        table = TensorProto(name="words", data_type=TensorProto.FLOAT, dims=words.shape)
        table.data_location = TensorProto.EXTERNAL
        table.external_data.add(key="location", value=_TABLE_FILE)
        post = helper.make_tensor_value_info("post", TensorProto.INT64, [1, "tokens"])
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "post", [post], results, [table, *self._constants])
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        save_graph(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder)

    def _embedded(self) -> str:
        ids = self.node("Cast", "post", to=TensorProto.INT32)
        segments = self.node("Sub", ids, ids)
        tables = [self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("position", "token_type")]
        inputs: list[str | np.ndarray] = [ids, segments, "words", *tables, *self._norm("embeddings")]
        epsilon = self._config["layer_norm_eps"]
        return self._node("EmbedLayerNormalization", inputs, 2, domain=_FUSED, epsilon=epsilon)[0]

    def _attention(self, states: str, module: str) -> str:
        weight, bias = (
            np.concatenate([self._weights[f"{module}.{part}.{kind}"] for part in ("query", "key", "value")])
            for kind in ("weight", "bias")
        )
        options = {"domain": _FUSED, "num_heads": self._config["num_attention_heads"]}
        if not self._int8:
            return self.node("Attention", states, weight.T, bias, **options)
        (levels, scale, zero), (steps, scales, zeros) = self._rounded(states), _quantised(weight.T)
        return self.node("QAttention", levels, steps, bias, scale, scales, "", zero, zeros, **options)

    def _residual(self, states: str, skipped: str, module: str) -> str:
        dense = self.node("Add", self._product(states, f"{module}.dense"), self._weights[f"{module}.dense.bias"])
        return self.normalised(self.node("Add", dense, skipped), module)

    def _product(self, states: str, dense: str) -> str:
        weight = self._weights[f"{dense}.weight"].T
        if not self._int8:
            return self.node("MatMul", states, weight)
        (levels, scale, zero), (steps, scales, zeros) = self._rounded(states), _quantised(weight)
        product = self.node("Cast", self.node("MatMulInteger", levels, steps, zero, zeros), to=TensorProto.FLOAT)
        return self.node("Mul", product, self.node("Mul", scale, scales))

    def _rounded(self, states: str) -> list[str]:
        return self._node("DynamicQuantizeLinear", [states], 3)

    def _norm(self, module: str) -> list[np.ndarray]:
        return [self._weights[f"{module}.LayerNorm.{kind}"] for kind in ("weight", "bias")]

    def _node(self, operator: str, inputs: Sequence[str | np.ndarray], outputs: int, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [f"{operator}_{len(self._nodes)}_{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, value: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def _quantised(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whole numbers, with each column's scale and zero. ONNX Runtime's quantiser gives the same, a column at a time."""
    scales = np.abs(weight).max(axis=0) / _LEVELS
    scales[scales < np.finfo(np.float32).tiny] = 1
    return np.round(weight / scales).astype(np.int8), scales, np.zeros(len(scales), np.int8)
