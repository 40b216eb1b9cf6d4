"""Sentence vectors from all-mpnet-base-v2 (Apache-2.0), to shortlist approved replies."""
