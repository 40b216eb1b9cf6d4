"""Cues to sentences: splits a screen that holds several, and joins one that spans screens."""

import re
from typing import NamedTuple

from corpus_tools.subtitles.language import is_english
from corpus_tools.subtitles.records import Cue, Sentence
from corpus_tools.subtitles.rules import CUE, NOT_SPEECH, SPEAKER, Rules
from corpus_tools.subtitles.speech import plain_text, speech
from corpus_tools.subtitles.spelling import (
    fix_apostrophes,
    fix_misread_marks,
    fix_scanning,
    fix_spacing,
    join_elisions,
)

STOP = "\x03"  # between two sentences of one speaker on one screen
TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Lt", "Sgt", "Col", "Capt", "Gen", "Prof", "Mt", "vs")
NO_TITLE = "".join(rf"(?<!\b(?i:{title})\. )" for title in TITLES)
PIECE = re.compile(rf"([{CUE}{SPEAKER}{STOP}])[ ,:;?!]*+([^{CUE}{SPEAKER}{STOP}]*+)")
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
CAPTION = re.compile(r"[ -~]{3,}[A-Z\d]")  # such as THE END
LONGEST_PAUSE = 4.0  # seconds within a sentence
LONGEST_MARKED_PAUSE = 10.0  # with dots on both sides of it
SCREEN_CHANGE = 1.0  # dots before a shorter pause only say that the sentence goes on
LONGEST_SENTENCE = 500  # characters; a file without punctuation must not become one sentence
LEADS_ON = re.compile(
    "the|an?|my|your|his|our|their|to|of|for|with|at|from|by|as|than|and|or|but|because|if|that"
    "|is|are|was|were|be|been|have|has|had|will|would|think|thought|hope|guess|wish|say|said",
    re.IGNORECASE,
)
FOLLOWS_ON = re.compile(
    r"(?:and|or|to|of|in|on|at|for|with|from|by|about|into|as|than|that|who|when|where|while|until"
    r"|before|after|because|without|is|are|was|were|has|have|had|will|would) "
)
NEW_CLAUSE = re.compile(r"(?:but|so|which|then|I|you|he|she|it|we|they|there)\b")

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
    text = plain_text(cues)
    english = is_english(text)
    text = fix_spacing(speech(text, english))
    if english:
        text = fix_scanning(fix_apostrophes(fix_misread_marks(text)))
    else:
        text = fix_apostrophes(join_elisions(text))
    return Speech(_finished(_sentences(cues, mark_stops(_without_songs(text)))), english)


def _without_songs(text: str) -> str:
    if NOT_SPEECH not in text:
        return text
    return re.sub(
        rf"([{CUE}{SPEAKER}])[^{CUE}{SPEAKER}{NOT_SPEECH}]*+{NOT_SPEECH}[^{CUE}{SPEAKER}]*",
        r"\1",
        text,
    )


def _sentences(cues: list[Cue], text: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    screen, start, end, dash = -1, 0.0, 0.0, False
    for mark, words in PIECE.findall(text, 0, len(text) - 1):
        if mark == CUE:
            screen, dash = screen + 1, False
            start, end, _ = cues[screen]
        elif mark == SPEAKER:
            dash = True
        if words and (words[0].isalnum() or LETTER_OR_DIGIT.search(words)):
            piece = Sentence(
                words.rstrip(), start, end if end > start else start, screen, screen, dash
            )
            if sentences and _continues(sentences[-1], piece):
                piece = _joined(sentences.pop(), piece)
            sentences.append(piece)
            dash = False
    return sentences


def _continues(before: Sentence, piece: Sentence) -> bool:
    first = piece.text[0]
    if not (first.islower() or first == "." or (first == "I" and before.text[-1] == ",")):
        return False
    trails_off = before.text.endswith("...")
    pause = LONGEST_MARKED_PAUSE if trails_off and first == "." else LONGEST_PAUSE
    return (
        (trails_off or before.text[-1] not in ".?!")
        and piece.screen == before.last_screen + 1
        and piece.start - before.end < pause
        and len(before.text) < LONGEST_SENTENCE
        and not (piece.dash and first == "I")
    )


def _joined(before: Sentence, piece: Sentence) -> Sentence:
    head, tail = before.text, piece.text.lstrip(". ")
    if head.endswith("...") and piece.start - before.end < SCREEN_CHANGE:
        head = head[:-3].rstrip()
        head += _in_place_of_dots(head.rpartition(" ")[2], tail)
    text = f"{head} {tail}"
    return Sentence(text, before.start, piece.end, before.screen, piece.screen, before.dash)


def _in_place_of_dots(last_word: str, tail: str) -> str:
    """Dots that carry a sentence to the next screen may hide a comma. In doubt they stay."""
    if not last_word[-1].isalnum() or LEADS_ON.fullmatch(last_word) or FOLLOWS_ON.match(tail):
        return ""
    return "," if NEW_CLAUSE.match(tail) else "..."


def _finished(sentences: list[Sentence]) -> list[Sentence]:
    capitals = sum([sentence.text.isupper() for sentence in sentences])
    if 0 < 2 * capitals <= len(sentences):
        sentences = [s for s in sentences if not (s.text.isupper() and CAPTION.fullmatch(s.text))]
    return [_tidied(s) if '"' in s.text or s.text[0] == "." else s for s in sentences]


def _tidied(sentence: Sentence) -> Sentence:
    """Without a quotation mark whose partner is in another sentence, or a stray full stop."""
    text = sentence.text
    if text.count('"') % 2:
        text = text.replace('"', " ")
    text = fix_spacing(text).lstrip(" ,:;?!").rstrip()
    return sentence._replace(text="..." * text.startswith("...") + text.lstrip(". "))
