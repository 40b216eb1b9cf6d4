"""Tells English from other languages, by words that English leans on and others lack."""

import re

COMMON = """the you your and that this what it it's i'm don't with have are not be they she his him
my there here know just get got can can't will would were how why who when where about out up yes
yeah right well now like want think go going come good thank thanks please hello of one you're
that's all but from if some"""
ENGLISH = frozenset(COMMON.split())
WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
SAMPLE = 4_000  # characters
LEAST_SHARE = 0.12  # English runs at about 0.35, its neighbours under 0.05
SLACK = 1.5  # words, for files too short to judge


def is_english(text: str) -> bool:
    middle = max(0, (len(text) - SAMPLE) // 2)
    words = WORD.findall(text[middle : middle + SAMPLE].lower())
    latin = sum(word[0] < "\u0250" for word in words)
    english = sum(word in ENGLISH for word in words)
    evidence = min(len(words), 2 * len(set(words)))  # a few words repeated prove nothing
    return 2 * latin >= len(words) and english >= LEAST_SHARE * evidence - SLACK
