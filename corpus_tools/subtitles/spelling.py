"""Undoes what tokenisers and OCR did to the text, so that it reads as people write."""

import re

from corpus_tools.subtitles.rules import Rules

OFTEN = 50
CLITICS = "s|t|m|d|re|ve|[lIi1][lI1]|S|T|M|D|RE|VE|LL"
CLIPPED = "[Cc]ause|em|til|[Tt]is|[Tt]was|bout|cos|[Kk]ay|[Ss]cuse|CAUSE|EM|[1-9]0s"
STARTS_WITH_I = (
    "an|ago|ain|owa|on|ons|onic|odine|ota|o|ambic|aco[a-z]+|eyasu|yer|oan[a-z]*|oni[a-z]+"
)


def _quoted(quote: re.Match[str]) -> str:
    return f' "{quote[1].strip()}" '


def _single_quoted(quote: re.Match[str]) -> str:
    return f"'{quote[1]}'"


_fix_marks = Rules(
    (r",,,", "..."),
    (r"\.\.+", "..."),
    (r"\.\.\.(?<=\w\.\.\.)(?=\w)", "... "),
    (r",(?<=[a-z],)(?=[a-zA-Z])", ", "),
    *((rf"\{mark}(?=[A-Z][a-z' ])(?<=[a-z][a-z].)", f"{mark} ") for mark in ".?!"),
    (r"\. (?:(?<=\b[ap]\. )(?=m\b)|(?<=\b[A-HJ-Z]\. )(?=[A-Z]\.))", "."),
    (r":(?<=\d:) (?=\d\d\b)", ":"),
    *((rf"\{sign} (?=\d)", sign) for sign in "$£€#"),
    (r"-(?: ?-)+", "--"),
    (r"-(?<=, -) ", ""),
    (r"-(?<=\w -)(?= *[\n\x01])", "--"),
    (r" --", "--"),
    (r"--(?=\w)", "-- "),
    (r" / ", "/"),
    (r"/ ", "/"),
)

# In text that no tokeniser has spaced out, these spaces are meant.
_rejoin_tokens = Rules(
    (r"\. (?<=\d\. )(?=\d)", "."),
    (r",(?<=\d,) (?=\d00\b)", ","),
    (r"-(?<=\w-) (?=\w)", "-"),
)

_pair_quotes = Rules((r'"([^"\n\x01]*)"', _quoted), (r"   *", " "), (r" \.(?!\d)", "."))


def fix_spacing(text: str) -> str:
    spaced = sum(text.count(f" {mark}") for mark in ",.")
    tokenised = 4 * spaced > text.count(",") + text.count(".")
    text = _pair_quotes(text)
    for mark in ",?!;:%":
        text = text.replace(f" {mark}", mark)
    text = _fix_marks(text)
    return _rejoin_tokens(text) if tokenised else text


join_elisions = Rules((r"\b([cdjlmnstCDJLMNST]|[Qq]u) ?' (?=\w)", r"\1'"))

fix_apostrophes = Rules(
    (rf" '(?<=\w ') ?(?=(?:{CLITICS})\b)", "'"),
    (rf"' (?<=\w' )(?=(?:{CLITICS})\b)(?!(?<=in' )\w-\w)", "'"),
    (r" n't\b", "n't"),
    (r" '(?:(?<=\b[oOcCyYdD] ')|(?<=\b[Mm]a ')|(?<=ne ')(?= ?er\b)) ?(?=\w)", "'"),
    (r"' (?:(?<=\b[oOcCyYdD]' )|(?<=\b[Mm]a' )|(?<=ne' )(?=er\b))(?<!'d' )(?=\w)", "'"),
    (rf"' (?<!\w' )(?=(?:{CLIPPED})\b)", "'"),
    (r"' (?<=\w' )(?=em\b)", " '"),
    (r" '(?:(?<=\win ')|(?<=\wIN ')|(?<=\bol '))(?!\w)", "'"),
    (r"' (?<!\w' )([^\n\x01]{1,80}?) ?'(?!\w)", _single_quoted),
    (r" '(?<=s ')(?!\w)", "'"),
    (r"'(?<![^\s\x01]')(?!\w) ?", ""),
)

# Scanned subtitles confuse `I` with `l`. Where in a word each can stand tells them apart.
fix_scanning = Rules(
    (r"'(?<=\w')(?:[Ii1][lI1]|l[I1])\b", "'ll"),
    (r"I(?<=[a-z]I)(?<!McI)(?<!MacI)I*(?![A-HJ-Z]|n\b)", lambda run: "l" * len(run[0])),
    (
        r"I(?<=\b[ABCEFGKOPS]I)(?:I?(?=[a-z]{2}|[aeiouy])|(?<=AI)[Il]\b)",
        lambda run: "l" * len(run[0]),
    ),
    (rf"I(?<!\wI)(?=[aeiouy])(?!(?:{STARTS_WITH_I})\b)", "l"),
    (r"l(?<![\w']l)(?:(?=[cdfgmnrstvz]|'(?:m|d|ll|ve)\b|[A-Z]{2}|[TSFN]\b)|(?![\w']))", "I"),
    (r"l(?<=[A-Z]l)(?:l?(?=[A-Z])|(?<=[A-Z][A-Z]l)\b)", lambda run: "I" * len(run[0])),
    (r"i(?<![\w'.-]i)(?=[ ',?!\n])", "I"),
    (r"i(?:(?<=[a-z][.?!] i)|(?<=[a-z][.?!]\ni)|(?<=\x01i))(?=[tfns]\b)", "I"),
    (r"O(?<!\wO)(?=o[mnu][a-z]|an\b|all\b|h[aeiru][a-z]{2})(?!hio|omph)", "C"),
    (r"f(?<=\b[OoIi]f)(?=you|th[eai]|wh?[aeo])", "f "),
    (r"1(?<![\w,.#]1)(?<!\d 1) (?=\d(?:\d\d)?\b(?! [\dA-Z]|/))", "1"),
    (r"0(?<![\w.,:$]0)(?=(?:h|K|kay|f|n|ne|r|ur|ut|nly)\b)", "O"),
)


def fix_misread_marks(text: str) -> str:
    """Some scans read every comma as a slash, or every full stop as a comma."""
    if text.count("/") > OFTEN + text.count(","):
        return re.sub(r"/(?=(.?))", lambda m: ", " if m[1].isalnum() else ",", text)
    if text.count(",") > OFTEN + 10 * (text.count(".") - 3 * text.count("...")):
        return re.sub(r",(?= *(?:\n[ \x01]*[A-Z]|\x01))", ".", text)
    return text
