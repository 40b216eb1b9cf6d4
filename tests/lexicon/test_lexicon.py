"""Look-ups in the shipped lexicon."""

import numpy as np
import pytest

from subtext_models.errors import ModelError
from subtext_models.lexicon import WORD, Entry, Lexicon, default_lexicon


@pytest.mark.parametrize(
    ("form", "lemma"),
    [
        ("HAPPY", "happy"),
        ("happiest", "happy"),
        ("died", "die"),
        ("feet", "foot"),
        ("Dog’s", "dog"),
        ("❤️", "❤"),
        ("👍🏽", "👍"),
        ("🤦‍♀️", "🤦"),
    ],
)
def test_a_form_has_the_rating_of_its_lemma(form, lemma):
    assert default_lexicon().rating(form) == default_lexicon().rating(lemma) is not None


@pytest.mark.parametrize("word", ["I", "in", "up", "was", "his", "does", "I'll", "it's", "qzx", ""])
def test_stop_words_and_unknown_words_are_neutral(word):
    assert default_lexicon().offset(word) == (0, 0, 0)


def test_words_emoji_and_emoticons_are_found_but_not_punctuation():
    text = "They’re gone:( at 10:30 (see note): http://x D: 👍🏽👍 <3"
    expected = "They’re gone :( at 10 30 see note http x D: 👍🏽 👍 <3"
    assert WORD.findall(text) == expected.split(" ")


def test_offsets_are_clipped_and_centred_and_survive_saving(tmp_path):
    entries = [Entry("joy", (8.5, 5.5, 6.0), "rated"), Entry("💤", (4.0, 1.5, 2.0), "rated")]
    Lexicon.from_entries(entries).save(tmp_path / "lexicon.tsv")
    lexicon = Lexicon.load(tmp_path / "lexicon.tsv")
    assert list(lexicon.entries()) == entries
    assert lexicon.offsets("Oh, JOY! 💤").tolist() == [[0, 0, 0], [2, 2.5, 1], [-1, 0, -2]]
    assert (lexicon.offsets("...").shape, lexicon.offsets("...").dtype) == ((0, 3), np.float32)


def test_a_table_of_another_format_is_refused(tmp_path):
    (tmp_path / "lexicon.tsv").write_text("word\tjoy\n")
    with pytest.raises(ModelError, match="not a lexicon table"):
        Lexicon.load(tmp_path / "lexicon.tsv")
