"""Phrase rules: the regular expressions in `data/`, matched against `plain_words`.

A line is one pattern of whole words, and `<name>` stands for a pattern from `terms.txt`.
- A plain line is a sign: one match decides.
- A line that starts with `?` is a hint: two such lines must match, in any order.
- A line that starts with `!` is harmless: it is blanked before the search, and the rest counts.

Patterns repeat only a bounded number of words, which keeps a search linear.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Phrases:
    signs: re.Pattern[str]
    hints: list[re.Pattern[str]]
    harmless: re.Pattern[str]

    def occur_in(self, words: str) -> bool:
        return self._match(words) and self._match(self.harmless.sub("_", words))

    def _match(self, words: str) -> bool:
        return bool(self.signs.search(words)) or sum(bool(h.search(words)) for h in self.hints) > 1


def data_lines(name: str) -> list[str]:
    lines = (DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def load_phrases(name: str) -> Phrases:
    terms: dict[str, str] = {}
    for line in data_lines("terms"):
        term, pattern = line.split(" = ")
        terms[term] = f"(?:{_expand(pattern, terms)})"
    lines = [_expand(line, terms) for line in data_lines(name)]
    return Phrases(
        signs=_any_of([line for line in lines if not line.startswith(("!", "?"))]),
        hints=[_any_of([line[1:]]) for line in lines if line.startswith("?")],
        harmless=_any_of([line[1:] for line in lines if line.startswith("!")]),
    )


def _expand(pattern: str, terms: dict[str, str]) -> str:
    return re.sub(r"<[a-z]+>", lambda term: terms[term[0]], pattern)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<= )(?:{'|'.join(patterns)})(?!\S)")
