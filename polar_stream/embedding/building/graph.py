"""From a torch module that takes one post to a fused ONNX graph."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model


def traced(module: torch.nn.Module, config: Any, ids: torch.Tensor, scratch: Path) -> onnx.ModelProto:
    """With attention fused. `ids` is any post, (1, tokens), and `scratch` a file to write."""
    # ONNX Runtime recognises attention in traced graphs up to opset 17.
    names = {"input_names": ["post"], "dynamic_axes": {"post": {1: "tokens"}}}
    torch.onnx.export(module, (ids,), scratch, dynamo=False, opset_version=17, **names)
    fused = optimize_model(str(scratch), "bert", config.num_attention_heads, config.hidden_size, opt_level=0)
    for attention in fused.get_nodes_by_op_type("Attention"):
        del attention.input[3:]  # the mask: a post is never padded
    fused.prune_graph()
    fused.save_model_to_file(str(scratch))  # which also sorts the nodes, and declares the fused ones
    model = onnx.load(scratch)
    del model.graph.value_info[:]  # shapes noted while tracing, which hold for that post alone
    nodes = [part for node in model.graph.node for part in _unfused(node)]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model


def quantised(model: onnx.ModelProto, scratch: Path) -> onnx.ModelProto:
    """Seven-bit weights cannot saturate on a CPU without VNNI, so every CPU gets the same model."""
    onnx.save(model, scratch)
    quantize_dynamic(
        scratch,
        scratch,
        op_types_to_quantize=["MatMul", "Attention"],
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    return onnx.load(scratch)


def _unfused(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """Attention is recognised only beside a SkipLayerNormalization, which `Network` does not want."""
    if node.op_type != "SkipLayerNormalization":
        return [node]
    (states, skip, scale, shift, *bias), (output, *others) = node.input, node.output
    total = others[2] if len(others) == 3 else f"{output}_sum"
    epsilon = {attribute.name: attribute.f for attribute in node.attribute}
    biased = [helper.make_node("Add", [states, *bias], [f"{output}_biased"])] if bias else []
    return [
        *biased,
        helper.make_node("Add", [biased[0].output[0] if biased else states, skip], [total]),
        helper.make_node("LayerNormalization", [total, scale, shift], [output], **epsilon),
    ]
