"""The options of a build. Cheap to import, because the command line's help shows them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from corpus_tools.errors import InputError
from corpus_tools.segmentation.options import Cut, Similarity


class Segmenter(StrEnum):
    LEARNED = "learned"
    TEXTTILING = "texttiling"
    QUESTION = "question"
    TIME = "time"
    GAP = "gap"
    CONSECUTIVE = "consecutive"


USED_BY = {
    **dict.fromkeys(["min_confidence", "turn_model"], (Segmenter.LEARNED,)),
    **dict.fromkeys(
        ["embeddings", "similarity", "alpha", "cut", "smooth"], (Segmenter.TEXTTILING,)
    ),
    "seconds": (Segmenter.TIME, Segmenter.GAP),
}


class Preset(StrEnum):
    FU2019 = "fu2019"


@dataclass(frozen=True)
class Reading:
    """Which files are kept, and how they become sentences."""

    encoding: str | None = None
    other_languages: bool = False
    keep_duplicates: bool = False
    preset: Preset | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise InputError(
                f"--encoding {self.encoding} is unknown: try one like cp1251"
            ) from None


@dataclass(frozen=True)
class Mining:
    """How sentences become dialogues."""

    segmenter: Segmenter = Segmenter.LEARNED
    min_confidence: float = 0.65
    turn_model: Path | None = None  # the shipped one
    seconds: float | None = None
    embeddings: Path | None = None
    similarity: Similarity = Similarity.MAX
    alpha: float = 0.5
    cut: Cut = Cut.COMBINED
    smooth: bool = False
    sentence_turns: bool = False

    @classmethod
    def chosen(cls, preset: Preset | None, segmenter: Segmenter | None, *options: Any) -> Self:
        """Fills in what the preset implies, and refuses an option that would have no effect."""
        default = Segmenter.TEXTTILING if preset else Segmenter.LEARNED
        mining = replace(cls(segmenter or default, *options), sentence_turns=bool(preset))
        for name, users in USED_BY.items():
            if getattr(mining, name) != getattr(cls, name) and mining.segmenter not in users:
                option = name.replace("_", "-")
                raise InputError(f"--{option} needs --segmenter {' or '.join(users)}")
        return mining
