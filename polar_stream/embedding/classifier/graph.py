"""Build a tuned network's folder from the hub's weights and the differences that the package ships."""

from pathlib import Path

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from polar_stream.embedding.building import bert
from polar_stream.embedding.building.files import describe
from polar_stream.embedding.classifier import differences
from polar_stream.embedding.classifier.shape import ENGLISH, MULTILINGUAL, Base


def write(name: str, folder: Path) -> None:
    base = next(base for base in (ENGLISH, MULTILINGUAL) if base.name == name)
    weights, tokenizer = bert.load_weights(base.model), bert.load_tokenizer(base.model)
    # The fingerprint is the base's, whose sentence embedding the meaning head estimates.
    describe(weights, tokenizer, folder, *(("<mask>", "<unk>") if base == MULTILINGUAL else ()))
    for key, difference in differences.read(base.differences).items():
        weights[key] = weights.get(key, 0) + difference
    graph = _Tuned(base.model, weights, "int8")
    graph.save(graph.outputs(base), folder)


class _Tuned(bert.Graph):
    def outputs(self, base: Base) -> list[str]:
        """Logits, (1, labels), then any meaning. The layers after an exit are a branch that only a suspect takes."""
        states = self.states(self._config["num_hidden_layers"])
        late = self._head(states[-1], "heads.1")
        if base.exit is None:
            return [late, self._head(states[-1], "heads.2")]
        cut = 1 + next(at for at, node in enumerate(self._nodes) if states[base.exit] in node.output)
        deeper = self._nodes[cut:]
        early = self._head(states[base.exit], "heads.0")
        suspect = self.node("Greater", self.node("ReduceMax", early, keepdims=0), np.array(base.suspect, np.float32))
        branches = {
            "then_branch": helper.make_graph(deeper, "suspect", [], [_output(late)]),
            "else_branch": helper.make_graph(
                [helper.make_node("Identity", [early], ["left"])], "exit", [], [_output("left")]
            ),
        }
        logits = self.node("If", suspect, **branches)
        del self._nodes[cut : cut + len(deeper)]
        return [logits]

    def _head(self, states: str, module: str) -> str:
        weight, bias = (self._weights[f"{module}.{kind}"] for kind in ("weight", "bias"))
        return self.node("Gemm", self.mean(states), weight, bias, transB=1)


def _output(name: str) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
