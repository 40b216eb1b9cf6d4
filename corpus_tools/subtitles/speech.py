"""Leaves only what is spoken: no markup, sounds, songs, names of speakers or credits."""

import html
import re
import unicodedata

from corpus_tools.subtitles.records import Cue
from corpus_tools.subtitles.rules import CUE, LINE, NOT_SPEECH, SPEAKER, Rules, replace_each

CONTROL = [chr(code) for code in (*range(1, 9), *range(11, 32), 127)]
SYMBOLS = "|_~^<>{}\\="
LEFT_OF_NOISE = "♪)]@"  # where one of these is left, its line is a song or the end of a sound
PLAIN = {
    **dict.fromkeys("‘’‚´ʼ\x91\x92", "'"),
    **dict.fromkeys("“”„«»¨\x93\x94", '"'),
    **dict.fromkeys("‐‑–−\x96", "-"),
    **dict.fromkeys("—―\x97", "--"),
    **dict.fromkeys("♫♬♩¶§", "♪"),
    **dict.fromkeys("\xa0\u2009\u202f\u3000\u2028", " "),
    **dict.fromkeys("\xad\u200b\u200e\u200f\u202a\u202b\u202c™®©•■►", ""),
    **dict.fromkeys("…\x85", "..."),
    **{"（": "(", "）": ")", "【": "[", "】": "]", "ﬁ": "fi", "ﬂ": "fl", "\ufffd": NOT_SPEECH},
}
NOT_ASCII = re.compile(r"[^\0-\x7f]")

remove_tags = Rules(
    (r"<rt>[^<\n]*", ""),
    (r"<[ /]*[bB][rR][ /]*>", LINE),
    (r"<[ /]{0,3}(?:[a-zA-Z][^<>\n]{0,200})?>", ""),
    (r"\{[^{}\n]{0,200}\}", ""),
)
remove_noises = Rules(
    # Chinese or UTF-8 punctuation that an uploader saved as Windows-1252.
    (r"¢ ?Ü", "♪"),
    (r"â ?[ª«]", "♪"),
    (r"¡ ?¯ ?", "'"),
    (r"¡ ?[°±]", '"'),
    (r">>(?<![^\s>]>>)>* ?(?=[A-Z])", "- "),  # Closed captions mark a new speaker so.
    (r"`", "'"),
    (r"\t", " "),
    (r"'(?:'|(?<!in ')(?<!in') ')", '"'),
    (r"\[[^\[\]\n]*\]+", " "),
    (r"\([^()\n]*\)+", " "),
    (r"\([^\n]*", ""),
    (r"\[[^\n]*", ""),
    (r"#(?! ?\d)", "♪"),
    (r"/(?<=\n/)(?=[^\n]*/ *\n)[^\n]*", "♪"),
    (r"/(?<=[\n\v]/)", ""),
    (r"&(?<=\n&)(?=[^\n]*& *\n)[^\n]*", "♪"),
    (r"\*(?:(?<=[\n\v]\*)|(?<=[\n\v][ -]\*)|(?<=- \*)|(?<= \*)(?= *\n))", "♪"),
    (r"♪[♪ ]*+[^♪\n]+♪+", " "),
    (r"\|(?<=\w\|)(?=[a-z])", "l"),
)

# A word before a colon is a speaker's name, unless it is one that people say there.
SAID = (
    "Look|Listen|Remember|Question|Answer|Note|One|Two|Three|First|Second|Third|Now|So|Well|Yes|No"
    "|Okay|Oh|And|But|Or|Like|Repeat|Quote|Rule|Step|Plus|Say|Think|Problem|Example|Warning|Also"
)
NAME = rf"(?!(?i:{SAID})\b)[A-Z][\w.'-]*(?: (?:[A-Z&#\d][\w.'-]*|'|on|over)){{0,3}} ?:"
SHOUTED_NAME = r"[A-Zl][A-Zl\d .'#&-]{1,30}:"

mark_speakers = Rules(
    (r"   *", " "),
    (r"\n[ \v]+", CUE),
    (r"\v[ \v]+", LINE),
    (r"\n--+ ?(?=[a-z])", CUE + "..."),
    (r"\n-[- ]*", CUE + SPEAKER),
    (r"\v-(?![-] ?[a-z])[- ]*", SPEAKER),
    (r"-(?:(?<=[.?!] -) ?(?=[^\s-])|(?:(?<=[?!]-)|(?<=, -)) ?(?=[A-Z]))", SPEAKER),
    (r"-(?:(?<=[.?!] \" -)|(?<=[.?!]\" -)|(?<=-- -)) ?(?=[^\s-])", SPEAKER),
    (r"\n(\x01[^\n\x01]*?) - ?(?=[A-Z])(?![^\n]*\x01)", rf"\n\1{SPEAKER}"),
)
SHOUTED_LABEL = re.compile(rf"{SHOUTED_NAME}(?! ?\d\d)")
LABEL = re.compile(rf"{SHOUTED_LABEL.pattern}|{NAME}(?= ?[^a-z\d ])")
LONGEST_LABEL = 32

CREDITS = [
    re.compile(pattern)
    for pattern in (
        r"sub(?:titl\w+|s|bed)(?: \w+){0,3} ?(?:by\b|:|ripped|downloaded)",
        r"subtitl(?:ing|es(?:(?<=opensubtitles)|(?<=english subtitles)))",
        r"caption(?:s|ed|ing)(?: \w+){0,3} by\b",
        r"sync(?:ed|hroni[sz]\w+|hro)?(?:,? (?:and|&)? ?\w+){0,2} ?(?:by\b|:)",
        r"transl(?:at(?:ed|ions?|or))(?:,? (?:and|&) \w+)? ?(?:by\b(?! (?:you|me|him|her|us)\b)|:)",
        r"transcri(?:pt|bed|ption) ?(?:by\b|:)",
        r" by(?:(?<=\nripped by)|(?<=\ncorrected by)|(?<=\nencoded by)|(?<=\ndirected by))",
        r"www ?\.",
        r"http",
        r"\. ?(?:org|com|net)\b(?<!\. net)",
        r"season \d+\W{1,4}episode \d",
        r"\nepisode \d+ ?[:\n\"-]",
        r"original air ?date",
        r"previously(?<=\npreviously) on",
    )
]


def plain_text(cues: list[Cue]) -> str:
    """The film's text without markup, with `CUE` around each cue."""
    text = "\0".join(["", *[cue.text.replace("\0", "") for cue in cues], ""])
    text = remove_tags(replace_each(text, CONTROL, "").replace("\n", LINE).replace("\0", CUE))
    text = re.sub(r"& ?(#?\w{2,8}) ?;", _character, text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("â€™", "'"))
        text = NOT_ASCII.sub(lambda found: PLAIN.get(found[0], found[0]), text)
    return remove_tags(text)  # those that were escaped


def speech(text: str, english: bool) -> str:
    """What is spoken, with `SPEAKER` where the subtitler marked one."""
    text = replace_each(remove_noises(_without_credits(text)), LEFT_OF_NOISE, NOT_SPEECH)
    text = mark_speakers(replace_each(text, SYMBOLS, " "))
    return _without_labels(text, LABEL if english else SHOUTED_LABEL).replace(LINE, " ")


def _without_labels(text: str, label: re.Pattern[str]) -> str:
    """Colons are rare, so the search starts from them."""
    kept, done = [], 0
    for colon in re.finditer(":", text):
        window = max(done, colon.start() - LONGEST_LABEL), colon.start()
        line = 1 + max(text.rfind(mark, *window) for mark in (CUE, LINE, SPEAKER))
        if line and (found := label.match(text, line)):
            kept += [text[done:line], SPEAKER]
            done = found.end()
    return "".join([*kept, text[done:]])


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(f"&{entity[1]};")
    return " " if character.isspace() or character in CONTROL else character


def _without_credits(text: str) -> str:
    lowered = text.lower().replace(LINE, " ")
    ends = [credit.end() - 1 for pattern in CREDITS for credit in pattern.finditer(lowered)]
    if not ends:
        return text
    cues, at, cue = text.split(CUE), 0, 0
    for end in sorted(ends):
        at, cue = end, cue + lowered.count(CUE, at, end)
        cues[cue] = ""
    return CUE.join(cues)
