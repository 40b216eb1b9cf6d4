"""`subtext run`: every configured adapter in one process, sharing one pipeline."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import partial
from typing import Any

from subtext_bot.pipeline import Pipeline
from subtext_bot.plugin import Plugin, SubtextError
from subtext_bot.settings import Settings, database_path, secret

log = logging.getLogger(__name__)

Adapter = Callable[[Pipeline, asyncio.Event], Coroutine[Any, Any, None]]
"""Serves until the event is set, then finishes its replies in flight."""


async def serve(
    settings: Settings, plugins: Mapping[str, Plugin], http_address: str | None
) -> None:
    adapters = configured_adapters(settings, http_address)
    # HTTP alone stores nothing, so its copies need no disk.
    stores = secret("DISCORD_TOKEN") or secret("TELEGRAM_TOKEN")
    database = database_path() if stores else None
    if not stores:
        log.info("Discord and Telegram are off: neither DISCORD_TOKEN nor TELEGRAM_TOKEN is set")
    async with Pipeline(settings, plugins, database) as pipeline:
        stopping, loop = asyncio.Event(), asyncio.get_running_loop()

        def stop(number: int, _: object) -> None:
            signal.signal(number, signal.SIG_DFL)  # A second signal does not wait.
            loop.call_soon_threadsafe(stopping.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        await run_adapters(adapters, pipeline, stopping)


def configured_adapters(settings: Settings, http_address: str | None) -> list[Adapter]:
    adapters: list[Adapter] = []
    if address := http_address or settings.http.listen:
        from subtext_bot.adapters import http

        adapters.append(partial(http.serve, http.safe_address(address)))
    if token := secret("DISCORD_TOKEN"):
        from subtext_bot.adapters import discord

        adapters.append(partial(discord.serve, token))
    if token := secret("TELEGRAM_TOKEN"):
        from subtext_bot.adapters import telegram

        adapters.append(partial(telegram.serve, token))
    if not adapters:
        raise SubtextError(
            "nothing to serve: set DISCORD_TOKEN or TELEGRAM_TOKEN, or pass --http 127.0.0.1:8080"
        )
    return adapters


async def run_adapters(
    adapters: Sequence[Adapter], pipeline: Pipeline, stopping: asyncio.Event
) -> None:
    """When one fails, the others stop in good order, and its error is raised."""
    tasks = [asyncio.create_task(adapter(pipeline, stopping)) for adapter in adapters]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    stopping.set()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if outcome:
            raise outcome
