"""Penn Treebank style tokens from one regular expression, so that no model is downloaded."""

import re

_TOKEN = re.compile(
    r"""
      (?:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|gim(?=me\b)|lem(?=me\b))
    | \w+(?=n't\b) | n't\b | '(?:s|m|d|re|ve|ll)\b
    | \w+(?:-\w+)*
    | \.\.\. | -- | [^\w\s]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"\w+")


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text.replace("’", "'"))


def without_punctuation(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token.isalnum() or _WORD.search(token)]


def count_words(text: str) -> int:
    """Runs of word characters after tokenising, as Fu counts them: "don't" has three."""
    return len(_WORD.findall(" ".join(tokenize(text))))
