from hypothesis import given, settings
from hypothesis import strategies as st

from subtext_bot.adapters.splitting import split


def escaped_size(text):
    return len(text) + 2 * text.count("*")


@settings(derandomize=True, deadline=None)
@given(st.text("ab* \n", max_size=200), st.integers(3, 40))
def test_parts_fit_and_only_white_space_is_lost(text, limit):
    parts = list(split(text, limit, escaped_size))
    assert all(part.strip() and escaped_size(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
    if escaped_size(text) <= limit:
        assert len(parts) <= 1


def test_it_cuts_at_a_line_end_before_a_space():
    assert list(split("one two\nsix ten twelve", 12, len)) == ["one two", "six ten", "twelve"]
