"""What became of a message."""

from dataclasses import dataclass
from enum import StrEnum, auto

from subtext_bot.message import Reply


class Outcome(StrEnum):
    """Every message ends in exactly one of these, and is counted under it."""

    ANSWERED = auto()
    SILENT = auto()
    FILTERED = auto()
    DENIED = auto()
    DUPLICATE = auto()
    PAUSED = auto()
    LIMITED = auto()
    STALE = auto()
    SHED = auto()
    FAILED = auto()
    UNDELIVERED = auto()

    @property
    def excuse(self) -> str:
        """For places where silence would look like a fault."""
        return _EXCUSES.get(self, "I have no answer to that.")


_EXCUSES = {
    Outcome.FILTERED: "What I had to say did not pass my checks.",
    Outcome.DENIED: "I am not set up to answer here.",
    Outcome.PAUSED: "I am paused here. A moderator can use /resume.",
    Outcome.LIMITED: "That is a lot of messages. Try again in a minute.",
    Outcome.STALE: "I got to that too late. Please try again.",
    Outcome.SHED: "I am busy right now. Try again in a moment.",
    Outcome.FAILED: "Something went wrong on my side.",
}


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reply: Reply | None = None
    """Set when answered, with `text` as it was sent."""
    plugin: str | None = None
    error: BaseException | None = None
    """The first thing that went wrong, even if a later plugin answered."""

    @property
    def text(self) -> str | None:
        return self.reply.text if self.reply else None
