"""Bytes to cues in running order, whatever the format."""

from operator import attrgetter

from corpus_tools.subtitles.opus import read_opus
from corpus_tools.subtitles.records import Cue, Subtitles, UnusableFile
from corpus_tools.subtitles.timed_text import read_timed_text

FORMATS = (".xml", ".srt", ".vtt", ".ass", ".ssa")
MAX_CUES = 50_000
MAX_CHARACTERS = 2_500_000
MAX_CUE_LENGTH = 2_000
DISC_CUES = 50  # the least that a disc holds
DISC_SECONDS = 600


def read_subtitles(data: bytes, suffix: str, encoding: str | None = None) -> Subtitles:
    subtitles = read_opus(data) if suffix == ".xml" else read_timed_text(data, encoding)
    if not subtitles.cues:
        raise UnusableFile("not subtitles", "no timed text")
    cues = [cue for cue in subtitles.cues if len(cue.text) <= MAX_CUE_LENGTH]
    if len(cues) > MAX_CUES or sum([len(cue.text) for cue in cues]) > MAX_CHARACTERS:
        raise UnusableFile("too large", f"over {MAX_CUES:,} cues or {MAX_CHARACTERS:,} characters")
    distinct = dict.fromkeys(_discs_end_to_end(cues))  # ASS repeats a line to draw it in layers
    return subtitles._replace(cues=sorted(distinct, key=attrgetter("start")))


def _discs_end_to_end(cues: list[Cue]) -> list[Cue]:
    """Where discs were pasted into one file, the clock restarts, and sorting would mix them."""
    starts = [cue.start for cue in cues]
    for at in range(DISC_CUES, len(cues) - DISC_CUES):
        if starts[at] < starts[at - 1] - DISC_SECONDS and starts[0] < starts[-1]:
            before, after = starts[at - DISC_CUES : at], starts[at : at + DISC_CUES]
            if max(after) < min(before):
                shift = round(starts[at - 1]) + DISC_SECONDS
                cues[at:] = [
                    Cue(round(start + shift, 3), round(end + shift, 3), text)
                    for start, end, text in cues[at:]
                ]
    return cues
