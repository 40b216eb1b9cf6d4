"""Test a plugin as a conversation, through the real pipeline and with nothing on disk.

async with Conversation(Greeter) as chat:
    assert await chat.say("hi") == "Hello!"
"""

from typing import Self

from subtext_bot.loader import settings_model
from subtext_bot.message import Message
from subtext_bot.pipeline import Pipeline
from subtext_bot.plugin import Plugin
from subtext_bot.result import Result
from subtext_bot.settings import Settings


class Conversation:
    """Takes plugins in order: classes get their default settings, instances keep their own."""

    last: Result
    """What became of the newest message: its outcome, plugin and whole reply."""

    def __init__(self, *plugins: Plugin | type[Plugin], settings: Settings | None = None) -> None:
        made = [p(settings_model(p)()) if isinstance(p, type) else p for p in plugins]
        self._pipeline = Pipeline(
            (settings or Settings()).without_rate_limits(),
            {type(plugin).__name__.lower(): plugin for plugin in made},
        )

    async def __aenter__(self) -> Self:
        await self._pipeline.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pipeline.__aexit__()

    async def say(
        self,
        text: str,
        *,
        user: str = "user",
        chat: str = "chat",
        server: str | None = "server",
        moderator: bool = False,
    ) -> str | None:
        """The bot's reply, or None for silence. What a plugin raises is raised here."""
        message = Message(text, "test", chat, user, server, moderator=moderator)
        self.last = await self._pipeline.handle(message)
        if self.last.error:
            raise self.last.error
        return self.last.text
