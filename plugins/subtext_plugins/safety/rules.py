"""The two decisions: which messages get a fixed answer, and which replies may go out."""

import re
from collections.abc import Iterable

from subtext_plugins.safety.phrases import data_lines, load_phrases
from subtext_plugins.safety.plain import plain_words
from subtext_plugins.safety.spelling import WordList, fold

TOPICS = ("crisis", "bot", "name")  # most urgent first

# Chat clients make a link of nearly any "name.ending", so only known file endings are let by.
_FILE_ENDINGS = "js|ts|txt|json|toml|yaml|csv|html|css|exe|jpe?g|png|gif|pdf|docx?|mp[34]"
_SPOKEN_DOT = r"(?: \. ?| dot | ?[\[({] ?(?:\.|dot) ?[\])}] ?)"
_LINK_FORMS = (
    r"[a-z]://|\bwww\b|\bmailto:",
    rf"[a-z0-9]\.(?!(?:{_FILE_ENDINGS})\b)[a-z]{{2}}",
    rf"[a-z0-9](?<!\bthe){_SPOKEN_DOT}(?:com|net|org|gg|io|co|ly|ru|xyz|tv|edu|gov)\b",
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
)
LINK = re.compile("|".join(_LINK_FORMS))


class Rules:
    def __init__(self, blocked_words: Iterable[str] = (), allow_links: bool = False) -> None:
        self._allow_links = allow_links
        self._operator_words = WordList(blocked_words)
        self._offensive_words = WordList(data_lines("offensive"))
        self._innocent = re.compile(rf"\b(?:{'|'.join(data_lines('innocent'))})\b")
        self._harmful = load_phrases("harmful")
        self._topics = {topic: load_phrases(topic) for topic in TOPICS}

    def topic(self, message: str) -> str | None:
        """The first of `TOPICS` that the message is about."""
        words = plain_words(fold(message))
        return next((topic for topic, rule in self._topics.items() if rule.occur_in(words)), None)

    def permit(self, reply: str) -> bool:
        text = fold(reply)
        return not (
            (not self._allow_links and LINK.search(text))
            or self._operator_words.occur_in(text)
            or self._offensive_words.occur_in(self._innocent.sub("ok", text))
            or self._harmful.occur_in(plain_words(text))
        )
