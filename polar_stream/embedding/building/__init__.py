"""From a model's name to its ONNX graph in the cache, once."""
