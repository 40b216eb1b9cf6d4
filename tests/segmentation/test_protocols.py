import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.metrics import segmentation as nltk

from corpus_tools.mining.dialogues import Turn
from corpus_tools.segmentation.documents import Document
from corpus_tools.segmentation.methods import Constant, timed_rules
from corpus_tools.segmentation.metrics import pk, session_scores, window_diff
from corpus_tools.segmentation.protocols import legacy, session_starts, standard, strict
from corpus_tools.segmentation.texttiling import TextTiling

seeded = settings(derandomize=True, deadline=None)


def gaps(boundaries, units):
    return "".join("01"[at in boundaries] for at in range(1, units))


@seeded
@given(st.data(), st.integers(3, 60))
def test_pk_and_window_diff_equal_nltk(data, units):
    guess, truth = (sorted(data.draw(st.sets(st.integers(1, units - 1)))) for _ in range(2))
    k = data.draw(st.integers(1, units - 1))
    strings = gaps(truth, units), gaps(guess, units)
    assert pk(guess, truth, units, k) == pytest.approx(nltk.pk(*strings, k))
    assert window_diff(guess, truth, units, k) == pytest.approx(nltk.windowdiff(*strings, k))


@seeded
@given(st.integers(0, 10), st.integers(1, 9))
def test_session_pk_equals_nltk(guess, truth):
    ours = session_scores(np.array([guess]), np.array([truth]))["pk"]
    assert ours == pytest.approx(nltk.pk(gaps([truth], 10), gaps([guess], 10), 5))


@pytest.mark.parametrize(
    ("guess", "expected"), [(4, [0, 2, 0.4]), (6, [1, 0, 0]), (8, [0, 10, 0.4])]
)
def test_a_late_cut_costs_the_full_hinge(guess, expected):
    assert list(session_scores(np.array([guess]), np.array([6])).values()) == expected


def test_sessions_are_complete_and_hold_a_boundary():
    assert session_starts(Document("", [""] * 26, [3, 13, 16, 18, 24])).tolist() == [0, 13, 16]


def test_legacy_judges_the_threshold_cut_against_the_boundary_nearest_the_final_cut():
    class Given(TextTiling):
        def scores(self, texts):  # the threshold cuts at 1 and the valley at 2
            return np.array([0.60, 0.20, 0.10, 0.50, 0.55, 0.50, 0.58, 0.52, 0.56, 0.54])

    document = Document("", [""] * 10, [1, 2, 6])
    scores = legacy([document], Given(None), seed=0)
    assert scores["texttiling"] == {"accuracy": 0, "hinge": 1, "pk": 0.2, "sessions": 1}
    assert scores["always-4"]["hinge"] == 10  # 2 and 6 tie, and the earlier one counts
    assert scores["always-6"]["accuracy"] == 1
    assert strict([document], Constant(6))["accuracy"] == 0


def test_standard_scores_every_boundary():
    scores = standard([Document("", [""] * 12, [4, 8])], Constant(2))
    assert scores == pytest.approx({"pk": 0.6, "windowdiff": 0.6, "f1": 4 / 7})


def test_the_time_rule_counts_from_each_session_start():
    turns = [Turn("Yes.", 6.0 * at, 6.0 * at + 5) for at in range(14)]
    document = Document("", ["Yes."] * 14, [], turns)
    rule = timed_rules()["time"]
    assert rule.cuts(document, np.array([0, 1, 3])).tolist() == [4, 4, 4]
    assert rule.boundaries(document) == [4, 8, 12]
