"""From a torch module that takes one post to an ONNX graph that takes many."""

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


def for_each_post(model: onnx.ModelProto) -> onnx.ModelProto:
    """Takes `Tokens`, and joins the rows that `model` gives for each post. Looping here needs no Python."""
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
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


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
