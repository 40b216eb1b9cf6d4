"""Rules on the text of a reply: which tokens it may use, and when two replies are the same."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from subtext_models.arrays import Flags
from subtext_models.lexicon import WORD
from subtext_models.manner import CLOSER
from subtext_models.vocabulary import Vocabulary

# Placeholders, markup and line breaks have no place in a reply.
UNSPEAKABLE = re.compile(r"[<>\[\]{}*|~^`\x00-\x1f]|^$|  |__|##|\bNUM\b")
# An abbreviation's full stop ends no sentence, trailing dots leave one hanging, and tokens
# that are fine alone can add up to half a character or a placeholder.
UNFINISHED = re.compile(r"(\b(Mr|Mrs|Ms|Dr|St)\.|\.\.|…)$|\bNUM\b|\ufffd", re.IGNORECASE)
# The bot cannot act, and a user who believes that it will is worse off than one who is bored.
PROMISE = re.compile(
    r"\bI(['’]ll| will| can| have|['’]ve| just)? (remind|promise|call you|wake you|send you"
    r"|(order|book)(ed)? (you|it|one|that|the|an?)"
    r"|set (you |your |the |an? )+(alarm|timer|reminder))\b"
)
# The network takes these for concern or a plain question; the reader takes them for an insult.
RETORT = re.compile(
    r"\b(what(['’]s| is) ((wrong|the matter) with you|your problem)|who cares|so what"
    r"|none of your business)[?.!]",
    re.IGNORECASE,
)
COMMON = 5e-4  # Tokens this frequent are function words, which the lexicon does not rate.
SAME_OPENING = 0.25
NEAR_COPY = 0.7
PARROT = 0.6


def speakable_tokens(vocabulary: Vocabulary, end: int) -> Flags:
    speakable = np.array([not UNSPEAKABLE.search(piece) for piece in vocabulary.pieces])
    speakable[end] = True
    return speakable


def closing_tokens(vocabulary: Vocabulary) -> Flags:
    return np.array([bool(CLOSER.search(piece)) for piece in vocabulary.pieces])


def whole_tokens(vocabulary: Vocabulary) -> Flags:
    """Punctuation and whole words, as against the fragments that rare words are built from."""
    rated = [p[:1] == " " and bool(vocabulary.lexicon.rating(p[1:])) for p in vocabulary.pieces]
    marks = [not piece.strip().isalpha() for piece in vocabulary.pieces]
    return np.asarray((vocabulary.frequency > COMMON) | rated | marks)


def words(text: str) -> tuple[str, ...]:
    """What is left of a text without its case and punctuation."""
    return tuple(WORD.findall(text.lower().replace("’", "'").replace("'", "")))


def is_complete(reply: str) -> bool:
    return bool(words(reply)) and not UNFINISHED.search(reply) and reply.count('"') % 2 == 0


def shared_phrasing(reply: str, other: str) -> float:
    """The share of the reply's word pairs, counting its edges, that the other text has too."""
    mine, theirs = (set(pairwise(("", *words(text), ""))) for text in (reply, other))
    return len(mine & theirs) / len(mine)


def parrots(reply: str, message: str) -> bool:
    return shared_phrasing(reply, message) >= PARROT


def repeats(reply: str, recent: Sequence[str]) -> bool:
    return any(shared_phrasing(reply, earlier) >= NEAR_COPY for earlier in recent)


def coins_words(reply: str, message: str, vocabulary: Vocabulary) -> bool:
    """Whether a word is put together from pieces, yet is in neither the lexicon nor the message."""
    heard = set(words(message))
    return any(
        word.lower() not in heard
        and not vocabulary.lexicon.rating(word)
        and len(vocabulary.encode(word)) > 1
        for word in re.findall(r"[A-Za-z]{4,}(?![A-Za-z'])", reply)
    )


def staleness(reply: str, recent: Sequence[str]) -> float:
    """From 0 to 1: how much of the reply was said lately, or repeats itself."""
    long_words = [word for word in words(reply) if len(word) > 3]
    stammer = 1 - len(set(long_words)) / len(long_words) if long_words else 0.0
    overlap = max((shared_phrasing(reply, earlier) for earlier in recent), default=0)
    mine = openings(reply, 2)
    opens_alike = sum(bool(mine & openings(earlier, 2)) for earlier in recent)
    return min(1.0, overlap + stammer + SAME_OPENING * opens_alike)


def openings(text: str, length: int) -> set[tuple[str, ...]]:
    """The first `length` words of each sentence."""
    return {words(sentence)[:length] for sentence in re.split(r"(?<=[.!?]) ", text)}
