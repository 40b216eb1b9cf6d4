"""Read, extend and measure affect lexicons."""

from pathlib import Path

from corpus_tools.lexicon.inflection import with_inflections
from corpus_tools.lexicon.ratings import read_ratings
from subtext_models.lexicon import Lexicon, default_lexicon


def load_lexicon(path: Path | None) -> Lexicon:
    """The shipped lexicon, or the ratings in `path` with their inflected forms."""
    if path is None:
        return default_lexicon()
    return Lexicon.from_entries(with_inflections(read_ratings(path)))
