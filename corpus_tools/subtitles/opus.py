"""Reads OPUS OpenSubtitles XML, tokenised or raw, back into the cues it was made from.

OPUS's own sentences count only as line breaks, so that a film gives the same dialogues
whichever format it comes in.
"""

import re

from lxml import etree

from corpus_tools.subtitles.records import Cue, Subtitles, UnusableFile
from corpus_tools.subtitles.timestamps import seconds

# Four fifths of a tokenised file are <w> tags; lxml is three times as fast without them.
BETWEEN_WORDS = re.compile(rb"</w>\s*<w\b[^>]*>")
BETWEEN_SENTENCES = re.compile(rb"</s>\s*<s\b[^>/]*>")
LINE_BREAK = "\u2028"
DISC = re.compile(r"(\d{1,2})/(\d{1,2})")


def read_opus(data: bytes) -> Subtitles:
    root = _parse(data)
    meta = etree.Element("meta") if (found := root.find("meta")) is None else found
    year = meta.findtext("source/year", "").strip()
    disc = DISC.search(meta.findtext("subtitle/cds", ""))
    return Subtitles(
        year=int(year) if re.fullmatch(r"[12]\d{3}", year) else None,
        genre=meta.findtext("source/genre", "").strip() or None,
        duration=seconds(meta.findtext("subtitle/duration", "")),
        disc=(int(disc[1]), int(disc[2])) if disc else (1, 1),
        cues=_cues(root),
    )


def _parse(data: bytes) -> etree._Element:
    data = BETWEEN_WORDS.sub(b" ", data.lstrip())
    data = BETWEEN_SENTENCES.sub(b"&#%d;" % ord(LINE_BREAK), data)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise UnusableFile("malformed", error.msg.partition(", line")[0]) from None
    if (
        root.getroottree().docinfo.internalDTD is not None
        and next(root.iter(etree.Entity), None) is not None
    ):
        raise UnusableFile("malformed", "XML entities are not allowed")
    if root.tag != "document":
        raise UnusableFile("not subtitles", "not an OPUS <document>")
    return root


def _cues(root: etree._Element) -> list[Cue]:
    etree.strip_elements(root, "meta", with_tail=False)
    etree.strip_tags(root, "s", "w")
    cues = []
    start, text = 0.0, root.text or ""
    for mark in root.iter("time"):
        time = seconds(mark.get("value", ""))
        if time is None:
            time = start
        if text and not text.isspace():
            lines = " ".join(text.replace(LINE_BREAK, "\0").split()).replace("\0", "\n")
            cues.append(Cue(start, time, lines))
        start, text = time, mark.tail or ""
    if text.strip():
        cues.append(Cue(start, start, " ".join(text.split())))
    return cues
