"""A small network that finds where dialogues end from their words alone.

Training needs torch. Segmenting needs only NumPy and SciPy.
"""
