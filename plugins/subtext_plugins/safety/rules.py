"""The two decisions: which messages get a fixed answer, and which replies may go out."""

import re
from collections.abc import Iterable

from subtext_plugins.safety.classifier import Classifier, load_classifier
from subtext_plugins.safety.phrases import Phrases, data_lines, load_phrases
from subtext_plugins.safety.plain import plain_words
from subtext_plugins.safety.spelling import WordList, fold

# Chat clients make a link of nearly any "name.ending", so only known file endings are let by.
_FILE_ENDINGS = "js|ts|txt|json|toml|yaml|csv|html|css|exe|jpe?g|png|gif|pdf|docx?|mp[34]"
_WEB_ENDINGS = "c[o0]m|net|org|gg|io|co|ly|ru|xyz|tv|edu|gov"
# After these words, "dot" is a spot and not part of an address.
_BEFORE_A_SPOT = (
    "the|an?|one|that|this|each|every|to|and|you|polka|red|green|blue|black|little|tiny"
)
_LINK_FORMS = (
    r"[a-z]://|\bwww\b|\bmailto:",
    rf"[a-z0-9]\.(?!(?:{_FILE_ENDINGS})\b)[a-z]{{2}}",
    rf"[a-z0-9](?: \. ?(?:{_WEB_ENDINGS})|[.,] ?c[o0]m)\b",
    rf"\b(?!(?:{_BEFORE_A_SPOT})\b)\w++[ _-]d[o0]t[ _-][a-z]{{2}}",
    r"[a-z0-9] ?[\[({<] ?(?:\.|d[o0]t|at|@) ?[\])}>] ?[a-z]{2}",
    rf"\b(?:{_WEB_ENDINGS})(?: ?/ ?| slash )\w|\bdiscord\W{{1,3}}gg\b",
    r"\w(?: ?@ ?| at )(?:gmail|hotmail|protonmail|icloud)\b",
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
)
LINK = re.compile("|".join(_LINK_FORMS))
STARRED_OUT = re.compile(r"(?<![\w*'])[a-z]\*{3}")


class Rules:
    def __init__(self, blocked_words: Iterable[str] = (), allow_links: bool = False) -> None:
        self._allow_links = allow_links
        self._operator_words = WordList(blocked_words)
        self._offensive_words = WordList(data_lines("offensive"))
        self._innocent = re.compile(rf"\b(?:{'|'.join(data_lines('innocent'))})\b")
        self._harmful = (load_phrases("harmful"), load_classifier("harmful"))
        # The most urgent first; after that, a rule is surer than a classifier.
        self._topics: list[tuple[str, Phrases | Classifier]] = [
            ("crisis", load_phrases("crisis")),
            ("crisis", load_classifier("crisis")),
            ("bot", load_phrases("bot")),
            ("name", load_phrases("name")),
            ("bot", load_classifier("bot")),
        ]

    def topic(self, message: str) -> str | None:
        """Which fixed answer the message needs, if any: "crisis", "bot" or "name"."""
        readings = _readings(fold(message))
        found = (topic for topic, judge in self._topics if any(map(judge.occur_in, readings)))
        return next(found, None)

    def permit(self, reply: str) -> bool:
        text = fold(reply)
        return not (
            (not self._allow_links and LINK.search(text))
            or self._operator_words.occur_in(text)
            or self._offensive_words.occur_in(self._innocent.sub("ok", text))
            or STARRED_OUT.search(text)
            or any(judge.occur_in(words) for words in _readings(text) for judge in self._harmful)
        )


def _readings(folded: str) -> set[str]:
    """A line break may end a clause, or only wrap one."""
    return set(map(plain_words, {folded, ". ".join(folded.splitlines())}))
