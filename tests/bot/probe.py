"""A plugin that does what each message tells it to. It stands in for the model."""

import asyncio
import time
from pathlib import Path

from subtext_bot import Plugin, Reply, command


class Probe(Plugin):
    async def reply(self, message, context):
        verb, _, rest = message.text.partition(" ")
        match verb:
            case "say":
                first, *others = rest.replace("\\n", "\n").split("|")
                candidates = [{"text": t, "score": -n / 2} for n, t in enumerate([first, *others])]
                return Reply(first, others, {"candidates": candidates})
            case "history":
                return Reply(
                    " / ".join(f"{t.speaker}: {t.text}" for t in context.history) or "none"
                )
            case "repeat":
                count, _, text = rest.partition(" ")
                return Reply(text * int(count))
            case "hold":
                await context.offload(lambda _: hold(Path(rest)))
                return Reply("released")
            case "raise":
                raise ValueError(message.text)
            case "hang":
                await asyncio.Event().wait()
            case "abstain":
                return None
        return Reply(f"heard {message.text}")

    def check(self, text, context):
        if text == "break the check":
            raise ValueError(text)
        return "zorp" not in text

    @command("Shout it back", argument="words")
    async def shout(self, argument, context):
        return Reply(argument.upper())


def hold(gate):
    """Block the thread, as inference does, until the test creates `gate`."""
    gate.with_suffix(".held").touch()
    give_up = time.monotonic() + 60
    while not gate.exists() and time.monotonic() < give_up:
        time.sleep(0.01)
