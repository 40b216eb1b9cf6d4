"""Reads OPUS OpenSubtitles XML, tokenised or raw, back into the cues it was made from.

OPUS's own sentences count only as line breaks, so that a film gives the same dialogues
whichever format it comes in.
"""

import re

from lxml import etree

from corpus_tools.subtitles.records import Cue, Subtitles, UnusableFile
from corpus_tools.subtitles.timestamps import clock, seconds

# Four fifths of a tokenised file are <w> tags; lxml is three times as fast without them.
BETWEEN_WORDS = re.compile(rb"</w>\s*+<w[^>]{0,200}+>")
BETWEEN_SENTENCES = re.compile(rb"</s>\s*+<s[^>]{0,200}+>")
OTHER_TEXT_TAGS = re.compile(rb"<(?:/[sw]|[sw] [^>]{0,200}+|[sw]/?)>")
LINE_BREAK = "\ue000"  # for private use, and not white space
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
    data = b" ".join(BETWEEN_WORDS.split(data.lstrip()))
    data = OTHER_TEXT_TAGS.sub(b" ", BETWEEN_SENTENCES.sub(b"&#%d;" % ord(LINE_BREAK), data))
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise UnusableFile("malformed", error.msg.partition(", line")[0]) from None
    if root.tag != "document":
        raise UnusableFile("not subtitles", "not an OPUS <document>")
    if root.getroottree().docinfo.doctype and list(root.iter(etree.Entity)):
        raise UnusableFile("malformed", "XML entities are not allowed")
    return root


def _cues(root: etree._Element) -> list[Cue]:
    """The text between any two time marks is a cue, so a missing mark loses nothing."""
    etree.strip_elements(root, "meta", with_tail=False)
    etree.strip_tags(root, "s", "w")  # still there if the file is not in UTF-8
    marks = list(root.iter("time"))
    times = [0.0, *clock([mark.get("value", "") for mark in marks])]
    texts = [root.text or "", *[mark.tail or "" for mark in marks]]
    lines = " ".join("\0".join(texts).split()).replace(LINE_BREAK, "\n").split("\0")
    spans = zip(times, [*times[1:], times[-1]], map(str.strip, lines), strict=True)
    return [Cue(start, end, text) for start, end, text in spans if text]
