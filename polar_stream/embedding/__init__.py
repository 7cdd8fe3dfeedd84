"""Posts to vectors: the two views, the MLM step and the ONNX export."""
