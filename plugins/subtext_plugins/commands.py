"""The commands that every bot should have."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Mapping
from itertools import islice
from typing import Any

from subtext_bot import Command, Context, Plugin, Reply, command

RIVALS_SHOWN = 5
MAX_BANS = 5_000


class Commands(Plugin):
    def check(self, text: str, context: Context) -> bool:
        return _fingerprint(text) not in context.store.server

    @command("List the commands", urgent=True)
    async def help(self, argument: str, context: Context) -> Reply:
        intro = f"I am {context.bot_name}, a chatbot. Mention me, reply to me or write to me."
        return _fixed("\n".join([intro, *map(_usage, context.bot.commands)]))

    @command("Start this conversation afresh")
    async def reset(self, argument: str, context: Context) -> Reply:
        context.bot.reset()
        return _fixed("Starting afresh.")

    @command("Erase all that is stored about you")
    async def forget_(self, argument: str, context: Context) -> Reply:
        await context.bot.forget()
        return _fixed("I have erased all that I stored about you.")

    @command("Show the last reply's rivals and their scores")
    async def why(self, argument: str, context: Context) -> Reply:
        if not (last := context.bot.last_reply()):
            return _fixed("I have not said anything here lately.")
        scores = {candidate["text"]: candidate for candidate in last.details.get("candidates", ())}
        ranked = [last.text, *last.alternatives]
        shown = list(islice(filter(context.bot.passes, ranked), 1 + RIVALS_SHOWN))
        if not scores and shown in ([], [last.text]):
            return _fixed("That reply had no rivals.")
        lines = (
            f"{'Said' if text == last.text else 'Rival'}: {text}{_scores(scores.get(text, {}))}"
            for text in shown
        )
        return _fixed("\n".join(lines) or "None of that reply's rivals may be shown.")

    @command("Stop answering in this chat", moderator=True, urgent=True)
    async def pause(self, argument: str, context: Context) -> Reply:
        context.bot.pause(True)
        return _fixed("Paused here until /resume.")

    @command("Answer in this chat again", moderator=True, urgent=True)
    async def resume(self, argument: str, context: Context) -> Reply:
        context.bot.pause(False)
        return _fixed("I am back.")

    @command(
        "Ban the last reply, or the given text, on this server; 'undo' lifts a ban",
        argument="text",
        moderator=True,
        urgent=True,  # If it waited its turn, the last reply might be a newer one.
    )
    async def never(self, argument: str, context: Context) -> Reply:
        if undo := re.fullmatch(r"undo(?:\s+(.*))?", argument, re.IGNORECASE | re.DOTALL):
            return _lift_ban(undo[1], context)
        last = Reply(argument) if argument else context.bot.last_reply()
        if not last:
            return _fixed("I have not said anything here lately.")
        if last.exempt:
            return _fixed("That is a fixed line, which only my operator can change.")
        if len(context.store.server) >= MAX_BANS:
            return _fixed(f"This server has its {MAX_BANS} bans. Lift one with /never undo.")
        context.store.server[_fingerprint(last.text)] = time.time()
        return _fixed("I will not say that again on this server. /never undo takes it back.")


def _lift_ban(text: str | None, context: Context) -> Reply:
    bans = context.store.server
    ban = _fingerprint(text) if text else max(bans, key=bans.__getitem__, default="")
    return _fixed("The ban is lifted." if bans.pop(ban, None) else "There is no such ban.")


def _fingerprint(text: str) -> str:
    """Blind to case and punctuation. A hash, because a reply may quote someone who says /forget."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return hashlib.sha256((re.sub(r"\W", "", folded) or folded.strip()).encode()).hexdigest()


def _fixed(text: str) -> Reply:
    return Reply(text, exempt=True)


def _usage(command: Command) -> str:
    argument = f" [{command.argument}]" if command.argument else ""
    audience = " (moderators)" if command.moderator else ""
    return f"/{command.name}{argument}: {command.description}{audience}"


def _scores(candidate: Mapping[str, Any]) -> str:
    numbers = [
        f"{name} {value:.2f}" if isinstance(value, float) else f"{name} {value}"
        for name, value in candidate.items()
        if type(value) in (int, float)
    ]
    return f" ({', '.join(numbers)})" if numbers else ""
