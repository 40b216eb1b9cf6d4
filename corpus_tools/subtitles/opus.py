"""Reads OPUS OpenSubtitles XML, tokenised or raw, back into the cues it was made from.

OPUS's own sentences count only as line breaks, so that a film gives the same dialogues
whichever format it comes in.
"""

import codecs
import re

from lxml import etree

from corpus_tools.subtitles.records import Cue, Subtitles, UnusableFile
from corpus_tools.subtitles.timestamps import clock, seconds

# Most of a file is tags, and lxml is many times as fast when given the text in one piece.
BETWEEN_WORDS = re.compile(rb"</w>\s*+<w[^>]{0,200}+>")
BETWEEN_SENTENCES = re.compile(rb"</s>\s*+<s[^>]{0,200}+>")
OTHER_TEXT_TAGS = re.compile(rb"<(?:/[sw]|[sw]\s[^>]{0,200}+|[sw]/?|/time)>")
TIME_TAG = re.compile(rb"""<time\s[^>v]{0,200}+(?:value=["']([^"'>]{0,40}+))?[^>]{0,200}+>""")
# Characters for private use stand in for the tags that matter.
LINE_BREAK, TIME_MARK = "\ue000", "\ue001"
DISC = re.compile(r"(\d{1,2})/(\d{1,2})")


def read_opus(data: bytes) -> Subtitles:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode("ascii", "xmlcharrefreplace")
        data = re.sub(rb"^\s*<\?xml[^>]*>", b"", data)
    root, timestamps = _parse(data)
    meta = etree.Element("meta") if (found := root.find("meta")) is None else found
    year = meta.findtext("source/year", "").strip()
    disc = DISC.search(meta.findtext("subtitle/cds", ""))
    return Subtitles(
        year=int(year) if re.fullmatch(r"[12]\d{3}", year) else None,
        genre=meta.findtext("source/genre", "").strip() or None,
        duration=seconds(meta.findtext("subtitle/duration", "")),
        disc=(int(disc[1]), int(disc[2])) if disc else (1, 1),
        cues=_cues(root, timestamps),
    )


def _parse(data: bytes) -> tuple[etree._Element, list[str]]:
    data = b" ".join(BETWEEN_WORDS.split(data.removeprefix(codecs.BOM_UTF8).lstrip()))
    data = OTHER_TEXT_TAGS.sub(b" ", BETWEEN_SENTENCES.sub(b"&#%d;" % ord(LINE_BREAK), data))
    pieces = TIME_TAG.split(data)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring((b"&#%d;" % ord(TIME_MARK)).join(pieces[::2]), parser)
    except etree.XMLSyntaxError as error:
        raise UnusableFile("malformed", error.msg.partition(", line")[0]) from None
    if root.tag != "document":
        raise UnusableFile("not subtitles", "not an OPUS <document>")
    if list(root.iter(etree.Entity)):
        raise UnusableFile("malformed", "XML entities are not allowed")
    return root, [(value or b"").decode("latin-1") for value in pieces[1::2]]


def _cues(root: etree._Element, timestamps: list[str]) -> list[Cue]:
    """The text between any two time marks is a cue, so a missing mark loses nothing."""
    etree.strip_elements(root, "meta", with_tail=False)
    text = etree.tostring(root, method="text", encoding="unicode")
    texts = " ".join(text.split()).replace(LINE_BREAK, "\n").split(TIME_MARK)
    if len(texts) != len(timestamps) + 1:
        raise UnusableFile("malformed", "a <time> stands outside the text")
    times = [0.0, *clock(timestamps)]
    spans = zip(times, [*times[1:], times[-1]], map(str.strip, texts), strict=True)
    return [Cue(start, end, text) for start, end, text in spans if text] if timestamps else []
