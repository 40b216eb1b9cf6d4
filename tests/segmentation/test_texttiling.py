from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tools.segmentation.embeddings import VARIANTS, Embeddings
from corpus_tools.segmentation.options import Cut, Similarity
from corpus_tools.segmentation.similarity import similarities, smoothed
from corpus_tools.segmentation.texttiling import TextTiling, cuts, depths, thresholds

WORDS = ["sea", "boat", "bread", "oven"]
VECTORS = np.array([[2, 0, 0], [1, 0.2, -0.1], [-0.1, 3, 0], [0, 1, 0.3]], np.float32)
EMBEDDINGS = Embeddings(WORDS, VECTORS, VARIANTS[6])
TEXTS = st.lists(
    st.lists(st.sampled_from([*WORDS, "unknown", "?"]), max_size=6).map(" ".join), max_size=40
)
seeded = settings(derandomize=True, deadline=None, max_examples=40)


@pytest.mark.parametrize(
    ("scores", "threshold", "expected"),
    [
        ([0.40, 0.50, 0.45, 0.20, 0.30, 0.55, 0.50, 0.35, 0.40, 0.45], -0.1923, [3, 3, 3]),
        ([0.60, 0.20, 0.10, 0.50, 0.55, 0.50, 0.58, 0.52, 0.56, 0.54], -0.2320, [1, 2, 2]),
        ([0.5] * 10, -np.inf, [9, 9, 9]),
        ([0.5, 0.5, 0.4, 0.4, 0.4] + [0.5] * 5, -0.1, [2, 4, 4]),
    ],
)
def test_threshold_valley_and_combined_cuts(scores, threshold, expected):
    depth = depths(np.array([scores]))
    assert thresholds(depth, 0.5)[0] == pytest.approx(threshold, abs=5e-5)
    assert [cuts(depth, 0.5, rule)[0] for rule in Cut] == expected


def cosine(a, b):
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1)


def by_definition(first, second, kind):
    known = dict(zip(WORDS, VECTORS, strict=True))
    a, b = (
        [known.get(w, np.zeros(3)) for w in text.split() if w != "?"] for text in (first, second)
    )
    if not a or not b:
        return 0
    pairs = np.array([[cosine(x, y) for y in b] for x in a])
    return {
        Similarity.MAX: (pairs.max(1).mean() + pairs.max(0).mean()) / 2,
        Similarity.ONE_WAY: pairs.max(1).mean(),
        Similarity.SUM: cosine(sum(a), sum(b)),
        Similarity.AVG: pairs.mean(),
    }[kind]


@seeded
@given(TEXTS.filter(lambda texts: len(texts) > 1), st.sampled_from(Similarity))
def test_similarities_equal_their_definitions(texts, kind):
    texts = texts * 3  # past one block
    expected = [by_definition(*pair, kind) for pair in pairwise(texts)]
    assert similarities(texts, EMBEDDINGS, kind) == pytest.approx(
        [expected[0], *expected], abs=1e-5
    )


def test_smoothing_spreads_a_spike_and_keeps_a_level():
    assert smoothed(np.eye(9)[4] * 12) == pytest.approx([0, 0, 1, 3, 4, 3, 1, 0, 0])
    assert smoothed(np.ones(2)) == pytest.approx([1, 1])


def test_extraction_runs_from_the_later_question_to_the_change_of_topic():
    texts = ["sea sea sea?"] * 2 + ["sea boat", "sea sea", "bread", "oven oven oven?", "oven"]
    assert TextTiling(EMBEDDINGS).extract(texts) == [(1, 4), (5, 7)]


@seeded
@given(TEXTS, st.sampled_from(Cut), st.booleans())
def test_spans_and_boundaries_are_ordered_and_inside_the_text(texts, cut, smooth):
    tiling = TextTiling(EMBEDDINGS, cut=cut, smooth=smooth)
    spans = tiling.extract(texts)
    assert all("?" in texts[start] and start + 2 <= stop <= len(texts) for start, stop in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    edges = [0, *tiling.boundaries(texts), len(texts)]
    assert not texts or all(0 < stop - start < 10 for start, stop in pairwise(edges))
