"""The one way a message travels, whichever adapter it came from:

access -> rate limit -> conversation lock -> plugins -> output checks -> history -> adapter
"""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from subtext_bot.admission import Admission
from subtext_bot.database import Database
from subtext_bot.exchange import Exchange, Step
from subtext_bot.loader import blamed, collect_commands
from subtext_bot.logs import describe
from subtext_bot.message import Message, Reply
from subtext_bot.metrics import Metrics
from subtext_bot.plugin import Command, Plugin, Startup
from subtext_bot.result import Outcome, Result
from subtext_bot.settings import Settings
from subtext_bot.worker import Worker

log = logging.getLogger(__name__)

COMMAND = re.compile(r"/([a-z]\w*)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
MAX_CHARACTERS = 16_000
TYPING_DELAY, TYPING_INTERVAL = 0.3, 4.5
EXPIRY_INTERVAL = 60
STOP_SECONDS = 3


class Channel:
    """The way back to a message's chat. Adapters that answer from the `Result` need none."""

    def admitted(self) -> None:
        """The message passed access and rate limits, and may now wait a while."""

    async def moderates(self) -> bool:
        """Ask the platform about an author whom the message itself shows as no moderator."""
        return False

    async def typing(self) -> None:
        """Show for a few seconds that a reply is coming."""

    async def send(self, text: str) -> None:
        """Called under the conversation's lock, so replies arrive in order."""


class Pipeline:
    """Use with `async with`, which starts and stops the plugins."""

    def __init__(
        self,
        settings: Settings,
        plugins: Mapping[str, Plugin],
        database: Path | None = None,
        *,
        serving: bool = True,
        notice: Callable[[str], None] = log.warning,
    ) -> None:
        self.settings = settings
        self.plugins = plugins
        self.serving = serving
        self._commands = collect_commands(plugins)
        self.commands = [command for _, command, _ in self._commands.values()]
        self.database = Database(database, settings.history)
        self.metrics = Metrics()
        self.workers: dict[str, Worker] = {}
        self.exchanges: set[Exchange] = set()
        self._startup = Startup(settings.name, serving, notice)
        self._admission = Admission(settings, self.database)
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self.database.close)
            for name in self.plugins:
                await self._start(name)
                stack.push_async_callback(self._stop, name)
            stack.callback(asyncio.create_task(self._expire_history()).cancel)
            self._cleanup = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    @property
    def stuck(self) -> list[str]:
        """Plugins whose worker thread hangs. Only a restart frees a thread."""
        limit = 3 * self.settings.limits.deadline_seconds
        return [name for name, worker in self.workers.items() if worker.busy_seconds > limit]

    async def handle(
        self, message: Message, channel: Channel | None = None, only: Collection[str] | None = None
    ) -> Result:
        """Never raises. Call it without awaiting anything first, or replies may swap order.

        `only` names the plugins that may answer; every plugin still checks.
        """
        started = time.monotonic()
        message = replace(message, text=_clipped(message.text))
        try:
            if message.history is None:
                result = await self._handle_in_chat(message, channel or Channel())
            else:
                result = await self._handle_alone(message, only)
        except Exception as error:
            log.error("A %s message failed: %s", message.platform, describe(error))
            result = Result(Outcome.FAILED, error=error)
        self._record(message, result.outcome, time.monotonic() - started)
        return result

    async def _handle_alone(self, message: Message, only: Collection[str] | None) -> Result:
        recent = (message.history or ())[-2 * self.settings.history.exchanges :]
        history = [replace(turn, text=_clipped(turn.text)) for turn in recent]
        steps = [step for step in self._reply_steps(message) if only is None or step[0] in only]
        return await Exchange(self, message, history).answer(steps)

    async def _handle_in_chat(self, message: Message, channel: Channel) -> Result:
        # A bare mention gets the help, but is admitted as talk, so a pause silences it.
        command, argument = self._parse_command(message.text or "/help")
        is_command = bool(command and message.text)
        if refusal := self._admission.refusal(message, is_command):
            return Result(refusal)
        channel.admitted()
        lock = self._locks.setdefault((message.platform, message.chat), asyncio.Lock())
        async with nullcontext() if command and command.urgent else lock:
            if refusal := self._admission.lapsed(message, is_command):
                return Result(refusal)
            if command:
                result = await self._run_command(message, channel, command, argument)
            else:
                result = await self._converse(message, channel)
            return await _deliver(result, channel)

    def _parse_command(self, text: str) -> tuple[Command | None, str]:
        if match := COMMAND.fullmatch(text):
            name, argument = match[1].lower(), match[2] or ""
            # "/help me, I can't go on" is no request for a list of commands.
            if name in self._commands and not (name == "help" and " " in argument):
                return self._commands[name][1], argument
            # With words after it, as in "/me waves", an unknown command is just talk.
            if not argument:
                return Command(name, "Unknown"), ""
        return None, ""

    async def _run_command(
        self, message: Message, channel: Channel, command: Command, argument: str
    ) -> Result:
        if command.name not in self._commands:
            hint = " Try /help." if "help" in self._commands else ""
            return Result(Outcome.ANSWERED, Reply(f"I don't know that command.{hint}"))
        name, _, handler = self._commands[command.name]
        if command.moderator and not (message.moderator or await channel.moderates()):
            return Result(
                Outcome.ANSWERED, Reply(f"Only moderators can use /{command.name}."), name
            )
        exchange = Exchange(self, message, self.database.history(message))
        return await exchange.answer([(name, partial(handler, argument))])

    async def _converse(self, message: Message, channel: Channel) -> Result:
        exchange = Exchange(self, message, self.database.history(message))
        typing = asyncio.create_task(_keep_typing(channel))
        self.exchanges.add(exchange)
        try:
            result = await exchange.answer(self._reply_steps(message))
        finally:
            self.exchanges.remove(exchange)
            typing.cancel()
        if self._admission.paused(message):
            return Result(Outcome.PAUSED)
        if result.reply and not exchange.forgotten:
            try:
                self.database.remember(message, result.reply)
            except Exception as error:  # A full disk need not silence the bot.
                log.error("History was not saved: %s", describe(error))
        return result

    def _reply_steps(self, message: Message) -> list[Step]:
        plugins = self.plugins.items() if message.text else ()
        return [(name, partial(plugin.reply, message)) for name, plugin in plugins]

    def _record(self, message: Message, outcome: Outcome, seconds: float) -> None:
        self.metrics.messages.labels(message.platform, outcome).inc()
        if outcome is Outcome.ANSWERED:
            self.metrics.seconds.observe(seconds)
        else:
            # Behind Rasa the sender chooses the chat's id, so it is quoted.
            ids = message.platform, message.parent or message.chat, message.server
            log.info("No reply in %s chat %.80r, server %r: %s", *ids, outcome)

    async def _start(self, name: str) -> None:
        with blamed(name, "start"):
            await self.plugins[name].start(self._startup)
        worker = self.workers[name] = Worker(self.settings.limits.queue)
        self.metrics.waiting.labels(name).set_function(lambda: worker.waiting)

    async def _stop(self, name: str) -> None:
        await self.workers[name].close(STOP_SECONDS)
        try:
            await asyncio.wait_for(self.plugins[name].stop(), self.settings.limits.deadline_seconds)
        except Exception as error:
            log.error("Plugin %s failed to stop: %s", name, describe(error))

    async def _expire_history(self) -> None:
        while True:
            await asyncio.sleep(EXPIRY_INTERVAL)
            try:
                self.database.expire()
            except Exception as error:
                log.error("Old history was not erased: %s", describe(error))


def _clipped(text: str) -> str:
    """Keep both ends of a text that is longer than any chat platform allows."""
    text, half = text.strip(), MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]} {text[1 - half :]}"


async def _keep_typing(channel: Channel) -> None:
    # The delay spares quick replies an indicator that could arrive after them.
    await asyncio.sleep(TYPING_DELAY)
    with suppress(Exception):
        while True:
            await channel.typing()
            await asyncio.sleep(TYPING_INTERVAL)


async def _deliver(result: Result, channel: Channel) -> Result:
    try:
        if result.reply:
            await channel.send(result.reply.text)
    except Exception as error:
        log.warning("A reply was not delivered: %s", describe(error))
        return Result(Outcome.UNDELIVERED, plugin=result.plugin, error=error)
    return result
