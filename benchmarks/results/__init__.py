"""The experiments behind docs/results.md: `python -m benchmarks.results DATA_DIR`."""
