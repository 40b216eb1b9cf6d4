"""Model bundles, their ONNX runtimes, decoding and the affect lexicon."""
