"""Runs the per-film steps over any number of files, and writes the corpus folder."""
