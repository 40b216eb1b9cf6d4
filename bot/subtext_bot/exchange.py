"""One admitted message among the plugins: who answers, and which text passes the checks.

A plugin's faults end here. It also serves as the plugins' `context.bot`.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from subtext_bot.database import FRAMEWORK, Scope
from subtext_bot.logs import describe
from subtext_bot.message import Message, Reply, Turn
from subtext_bot.plugin import Command, Context, Data, Store, SubtextError
from subtext_bot.result import Outcome, Result
from subtext_bot.worker import OverloadedError

if TYPE_CHECKING:
    from subtext_bot.pipeline import Pipeline

log = logging.getLogger(__name__)

# Shares of the time limit: a queued job must start by the first, and should end by the second.
START_BY, FINISH_BY = 0.75, 0.9

Step = tuple[str, Callable[[Context], Awaitable[Any]]]
"""A plugin's name, and the call to make on it."""


class Exchange:
    def __init__(self, pipeline: "Pipeline", message: Message, history: Sequence[Turn]) -> None:
        self.message = message
        self.forgotten = False
        self._pipeline = pipeline
        self._database = pipeline.database
        self._history = tuple(history)
        self._time_limit = pipeline.settings.limits.deadline_seconds
        self._contexts: dict[str, Context] = {}
        self._error: BaseException | None = None

    async def answer(self, steps: Sequence[Step]) -> Result:
        """Take the steps in order until one gives a reply."""
        for name, call in steps:
            try:
                reply = await self._attempt(name, partial(call, self._context(name)))
            except OverloadedError:
                return Result(Outcome.SHED, plugin=name)
            if reply:
                return self._first_acceptable(name, reply)
        return Result(Outcome.FAILED if self._error else Outcome.SILENT, error=self._error)

    @property
    def commands(self) -> Sequence[Command]:
        return self._pipeline.commands

    def last_reply(self) -> Reply | None:
        return self._database.last_reply(self.message)

    def passes(self, text: str) -> bool:
        for name, plugin in self._pipeline.plugins.items():
            try:
                if not plugin.check(text, self._context(name)):
                    return False
            except Exception as error:
                self._blame(name, error)
                raise BrokenCheckError from error
        return True

    def reset(self) -> None:
        self._database.erase_history(self.message.platform, "chat", self.message.chat)

    def pause(self, paused: bool) -> None:
        chat = self._data("chat", self.message.chat, FRAMEWORK)
        if paused:
            chat["paused"] = True
        else:
            chat.pop("paused", None)

    async def forget(self) -> None:
        platform, user = self.message.platform, self.message.user
        for other in self._pipeline.exchanges:
            other.forgotten |= (other.message.platform, other.message.user) == (platform, user)
        self._database.erase(platform, "user", user, is_group=user == self.message.server)
        if self.message.server is None:
            self._database.erase(platform, "chat", self.message.chat)
        plugins = self._pipeline.plugins
        await asyncio.gather(
            *(
                self._attempt(name, partial(plugins[name].forget, platform, user))
                for name in plugins
            )
        )
        if self._error:
            raise SubtextError("a plugin could not forget the user, who was not told otherwise")

    async def _attempt(self, name: str, call: Callable[[], Awaitable[Any]]) -> Reply | None:
        # A task of its own, because a timeout would wait on a plugin that ignores cancellation.
        task = asyncio.create_task(self._guarded(name, call))
        try:
            done, _ = await asyncio.wait([task], timeout=self._time_limit)
        finally:
            task.cancel()
        if done and not task.cancelled():
            return task.result()
        self._blame(name, SubtextError(f"cut off, with {self._time_limit:g} s allowed"), "timeout")
        return None

    async def _guarded(self, name: str, call: Callable[[], Awaitable[Any]]) -> Reply | None:
        try:
            reply = await call()
            if reply is None or isinstance(reply, Reply):
                return reply
            raise SubtextError(f"it returned {type(reply).__name__}; return a Reply or None")
        except OverloadedError:
            raise
        except (Exception, SystemExit) as error:
            self._blame(name, error)
            return None

    def _first_acceptable(self, name: str, reply: Reply) -> Result:
        texts = [text for text in (reply.text, *reply.alternatives) if text.strip()]
        try:
            chosen = next((text for text in texts if reply.exempt or self.passes(text)), None)
        except BrokenCheckError:
            return Result(Outcome.FAILED, plugin=name, error=self._error)
        if chosen is None:
            return Result(Outcome.FILTERED, plugin=name, error=self._error)
        sent = replace(reply, text=chosen, alternatives=[text for text in texts if text != chosen])
        return Result(Outcome.ANSWERED, sent, name, self._error)

    def _blame(self, name: str, error: BaseException, kind: str = "error") -> None:
        self._error = self._error or error
        self._pipeline.metrics.faults.labels(name, kind).inc()
        log.error("Plugin %s failed: %s", name, describe(error, quote=not self._pipeline.serving))

    def _context(self, name: str) -> Context:
        if name not in self._contexts:
            message, now = self.message, time.monotonic()
            self._contexts[name] = Context(
                message=message,
                bot_name=self._pipeline.settings.name,
                history=self._history,
                chat_settings=self._data("chat", message.chat, name),
                store=Store(
                    user=self._data("user", message.user, name),
                    server=self._data("server", message.server or message.chat, name),
                    shared=self._data("shared", "", name),
                ),
                deadline=now + FINISH_BY * self._time_limit,
                offload=partial(
                    self._pipeline.workers[name].run, start_by=now + START_BY * self._time_limit
                ),
                bot=self,
            )
        return self._contexts[name]

    def _data(self, scope: Scope, owner: str, plugin: str) -> Data:
        if self.message.history is not None:
            return {}
        platform = "" if scope == "shared" else self.message.platform
        return self._database.data(platform, scope, owner, plugin)


class BrokenCheckError(Exception):
    """An output check raised, so nothing is known to be safe."""
