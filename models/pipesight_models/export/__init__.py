"""From torch to files: checkpoints, ONNX graphs and bundles."""
