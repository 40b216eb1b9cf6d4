"""What a subtitle file is made of, before and after cleaning. Times are in seconds."""

from typing import NamedTuple


class UnusableFile(Exception):
    """One file cannot be used. It is counted under `reason`, and the rest go on."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class Cue(NamedTuple):
    """One screen of text, with its markup and line breaks."""

    start: float
    end: float
    text: str


class Subtitles(NamedTuple):
    cues: list[Cue]
    year: int | None = None
    genre: str | None = None
    duration: float | None = None
    disc: tuple[int, int] = (1, 1)  # this one, out of how many


class Sentence(NamedTuple):
    """Speech, timed by the first and the last screen that it stands on."""

    text: str
    start: float
    end: float
    screen: int
    last_screen: int
    dash: bool  # a dash or a speaker's name stood before it
