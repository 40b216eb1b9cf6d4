"""The pretrained causal transformer: its prompts, its assembly into ONNX and its runtime."""
