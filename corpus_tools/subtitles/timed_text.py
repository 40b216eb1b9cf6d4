"""Reads SRT, WebVTT and ASS through pysubs2, after evening out what it would misread."""

import re
import warnings

import pysubs2
from pysubs2.formats.subrip import SubripFormat

from corpus_tools.subtitles.records import Cue, Subtitles, UnusableFile
from corpus_tools.subtitles.timestamps import seconds
from subtext_models.text import decode

ASS_EVENTS = re.compile(r"^\[events\]", re.IGNORECASE | re.MULTILINE)
# Timing lines, unless they are already as pysubs2 wants them.
ODD_TIMING = re.compile(
    r"^(?!\d\d:\d\d:\d\d,\d{3} --> \d\d:\d\d:\d\d,\d{3}$)"
    r"(-?\d[\d:;,. ]{3,24})(?:-{1,3}|[–—]) ?>[ \t]*(\d[\d:;,. ]{3,24}).*",
    re.MULTILINE,
)
VTT_NOTE = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*(?:\n(?!.*-->).+)*")
VTT_IDENTIFIER = re.compile(r"\n\n(?:(?!.*-->).+\n)?(?=.*-->)")
VTT_WORD_TIME = re.compile(r"<[\d:.]{5,16}>")
VTT_VOICE = re.compile(r"<v[ .][^<>]*>")


def read_timed_text(data: bytes, encoding: str | None = None) -> Subtitles:
    """`encoding` takes the place of Windows-1252; Unicode files are recognised either way."""
    text = "\n".join(line.strip() for line in _decode(data, encoding).splitlines())
    text = re.sub(r"\n\n\n+", "\n\n", text)
    try:
        with warnings.catch_warnings(action="ignore"):  # about fields that are not used here
            # Styles are left out: they say nothing, and are where ASS files differ most.
            events = ASS_EVENTS.search(text)
            return Subtitles(_ass_cues(text[events.start() :]) if events else _srt_cues(text))
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise UnusableFile("malformed", str(error)[:200]) from None


def _decode(data: bytes, encoding: str | None) -> str:
    if (text := decode(data, encoding)) is None:
        raise UnusableFile("unknown encoding", "name its code page with --encoding")
    return text.replace("\ufeff", "").replace("\r\r\n", "\n")


def _ass_cues(text: str) -> list[Cue]:
    events = pysubs2.SSAFile.from_string(text, format_="ass")
    return [Cue(e.start / 1000, e.end / 1000, e.plaintext) for e in events if e.is_text]


def _srt_cues(text: str) -> list[Cue]:
    """WebVTT is read as SRT once its notes, identifiers and word times are gone."""
    rolling = False
    if text.lstrip().startswith("WEBVTT"):
        text, rolling = VTT_WORD_TIME.sub("", text), bool(VTT_WORD_TIME.search(text))
        # Every cue gets a number, or one that ends the cue before would be taken for it.
        text = VTT_IDENTIFIER.sub("\n\n0\n", VTT_NOTE.sub("", text))
    text = ODD_TIMING.sub(_standard_timing, text)
    events = pysubs2.SSAFile.from_string(text, format_="srt", keep_html_tags=True)
    cues = [Cue(e.start / 1000, e.end / 1000, _lines(e.text)) for e in events]
    return _without_rolled_lines(cues) if rolling else cues


def _standard_timing(line: re.Match[str]) -> str:
    times = (round(1000 * (seconds(stamp) or 0)) for stamp in line.groups())
    return " --> ".join(map(SubripFormat.ms_to_timestamp, times))


def _lines(text: str) -> str:
    if "<v" in text and len(VTT_VOICE.findall(text)) > 1:
        text = VTT_VOICE.sub("\n- ", text)
    return text.replace(r"\N", "\n").replace(r"\h", " ")


def _without_rolled_lines(cues: list[Cue]) -> list[Cue]:
    """Live captions scroll: each cue starts with the last line of the one before."""
    kept, last = [], ""
    for cue in cues:
        lines = re.sub(r"<[^<>]*>", "", cue.text).strip().split("\n")
        kept.append(cue._replace(text="\n".join(lines[1:] if lines[0] == last else lines)))
        last = lines[-1]
    return kept
