"""Cues to sentences: splits a screen that holds several, and joins one that spans screens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus_tools.subtitles.language import is_english
from corpus_tools.subtitles.records import Cue, Sentence
from corpus_tools.subtitles.rules import CUE, NOT_SPEECH, SPEAKER, Rules
from corpus_tools.subtitles.speech import speech
from corpus_tools.subtitles.spelling import fix_apostrophes, fix_scanning, fix_spacing

STOP = "\x03"  # between two sentences of one speaker on one screen
TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Lt", "Sgt", "Col", "Capt", "Gen", "Prof", "Mt", "vs")
NO_TITLE = "".join(rf"(?<!\b(?i:{title})\. )" for title in TITLES)
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
LONGEST_PAUSE = 4.0  # seconds within a sentence
SCREEN_CHANGE = 1.0  # dots before a shorter pause only say that the sentence goes on
LONGEST_SENTENCE = 500  # characters; a file without punctuation must not become one sentence

mark_stops = Rules(
    (rf"\. (?![a-z]|I\b(?<=\.\. I))(?<!\b[A-HJ-Z]\. ){NO_TITLE}(?!(?<=No\. )\d)", "." + STOP),
    (r"\? (?![a-z])", "?" + STOP),
    (r"! (?![a-z])", "!" + STOP),
    (r'" (?<=[.?!]" )(?![a-z])', '"' + STOP),
)


class Speech(NamedTuple):
    sentences: list[Sentence]
    english: bool


def clean_sentences(cues: list[Cue]) -> Speech:
    text = fix_apostrophes(fix_spacing(speech(cues)))
    english = is_english(text)
    if english:
        text = fix_scanning(text)
    sentences: list[Sentence] = []
    for piece in _pieces(cues, mark_stops(text).split(CUE)[1:-1]):
        if sentences and _continues(sentences[-1], piece):
            sentences[-1] = _joined(sentences[-1], piece)
        else:
            sentences.append(piece)
    return Speech(_finished(sentences), english)


def _pieces(cues: list[Cue], texts: list[str]) -> Iterator[Sentence]:
    for screen, ((start, end, _), text) in enumerate(zip(cues, texts, strict=True)):
        end, dash = max(start, end), False
        for part in text.split(SPEAKER):
            for piece in () if NOT_SPEECH in part else part.split(STOP):
                if LETTER_OR_DIGIT.search(piece):
                    yield Sentence(
                        piece.strip(" ,:;").lstrip("?!") + "," * piece.rstrip().endswith(","),
                        start,
                        end,
                        screen,
                        screen,
                        dash,
                    )
                    dash = False
            dash = True


def _continues(before: Sentence, piece: Sentence) -> bool:
    first = piece.text[0]
    if not (first.islower() or first == "." or (first == "I" and before.text[-1] == ",")):
        return False
    unfinished = before.text[-1] not in ".?!" or before.text.endswith("...")
    return (
        unfinished
        and piece.screen == before.last_screen + 1
        and piece.start - before.end < LONGEST_PAUSE
        and len(before.text) < LONGEST_SENTENCE
        and not (piece.dash and first == "I")
    )


def _joined(before: Sentence, piece: Sentence) -> Sentence:
    head, tail = before.text, piece.text.lstrip(". ")
    if piece.start - before.end < SCREEN_CHANGE and (piece.text[0] == "." or tail[0].islower()):
        head = head.removesuffix("...")
    return Sentence(
        f"{head} {tail}", before.start, piece.end, before.screen, piece.screen, before.dash
    )


def _finished(sentences: list[Sentence]) -> list[Sentence]:
    """Drops captions such as THE END, and quotation marks whose partner is elsewhere."""
    shouting = 2 * sum(sentence.text.isupper() for sentence in sentences) > len(sentences)
    finished = []
    for sentence in sentences:
        text = sentence.text
        if (
            text.isupper()
            and text[-1].isalnum()
            and len(text) > 3
            and text.isascii()
            and not shouting
        ):
            continue
        if '"' in text and text.count('"') % 2:
            text = fix_spacing(" ".join(text.replace('"', " ").split()))
        if text[0] == ".":
            text = "..." * text.startswith("...") + text.lstrip(". ")
        finished.append(sentence if text is sentence.text else sentence._replace(text=text))
    return finished
