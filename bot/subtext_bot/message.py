"""What passes between adapters and plugins. All of it is plain, immutable data."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Turn:
    """One earlier line of a conversation."""

    speaker: Literal["user", "bot"]
    text: str


@dataclass(frozen=True)
class Message:
    """Something said to the bot, with any mention of the bot taken out.

    Ids are the platform's own, so they are unique only together with `platform`.
    """

    text: str
    platform: str
    chat: str
    """The channel, thread or direct conversation."""
    user: str
    server: str | None = None
    """The Discord server or Telegram group. None in a direct conversation."""
    parent: str | None = None
    """The channel or group that holds `chat`, when that is a thread or topic."""
    moderator: bool = False
    """People moderate their own direct conversations. In a Telegram group this costs a request,
    so it is looked up only for moderators' commands."""
    id: str | None = None
    """Tells a repeated event from a new one."""
    sent_at: float = field(default_factory=time.time)
    history: Sequence[Turn] | None = None
    """Set by Rasa and HTTP. Nothing is then stored, and commands and rate limits are off."""


@dataclass(frozen=True)
class Reply:
    """A plugin's answer. The first of `text` and `alternatives` to pass every check is sent."""

    text: str
    alternatives: Sequence[str] = ()
    """Other answers, best first."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON data for `subtext chat --json`. `/why` reads `details["candidates"]`, a list of
    `{"text": ..., <score name>: <number>, ...}`."""
    exempt: bool = False
    """Skips the output checks. Only for fixed lines, such as those the operator configured."""
    remember: bool = True
    """False keeps this exchange out of the history."""

    def __post_init__(self) -> None:
        texts = (self.text, *self.alternatives)
        if isinstance(self.alternatives, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("a Reply takes a str, and a list of str as its alternatives")
