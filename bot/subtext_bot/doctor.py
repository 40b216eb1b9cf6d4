"""`subtext doctor`: tries each thing that `subtext run` needs, and goes on past a failure."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from subtext_bot.adapters import discord, http, telegram
from subtext_bot.database import Database
from subtext_bot.loader import blamed, collect_commands, load_plugins
from subtext_bot.plugin import Finding, Plugin, SubtextError
from subtext_bot.settings import Settings, database_path, load_settings, parse_address, secret

NETWORK_SECONDS = 20


def examine(config: Path | None) -> Iterator[Finding]:
    try:
        settings = load_settings(config)
    except SubtextError as error:
        yield Finding("Config", str(error))
        return
    yield Finding(f"Config: {settings.file or 'the defaults (`subtext init` writes a file)'}")
    for subject, check in (
        ("Database", _database),
        ("Plugins", _plugins),
        ("Discord", _discord),
        ("Telegram", _telegram),
        ("HTTP", _http),
    ):
        yield from _tried(subject, partial(check, settings))


def _tried(subject: str, check: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
    try:
        return check()
    except SubtextError as error:
        return [Finding(subject, str(error))]
    except TimeoutError:
        return [Finding(subject, f"no answer in {NETWORK_SECONDS} s: check the network")]


def _database(settings: Settings) -> list[Finding]:
    Database(database_path(), settings.history).close()
    return [Finding(f"Database: {database_path()}")]


def _plugins(settings: Settings) -> list[Finding]:
    plugins = load_plugins(settings)
    collect_commands(plugins)
    findings = [Finding(f"Plugins: {', '.join(plugins) or 'none'}")]
    for name, plugin in plugins.items():
        findings += _tried(f"Plugin {name}", partial(_diagnosis, name, plugin))
    return findings


def _diagnosis(name: str, plugin: Plugin) -> list[Finding]:
    with blamed(name, "diagnose"):
        return list(plugin.diagnose())


def _discord(_: Settings) -> list[Finding]:
    if not (token := secret("DISCORD_TOKEN")):
        return [Finding("Discord is off. Set DISCORD_TOKEN to turn it on.")]
    return asyncio.run(asyncio.wait_for(discord.diagnose(token), NETWORK_SECONDS))


def _telegram(settings: Settings) -> list[Finding]:
    if not (token := secret("TELEGRAM_TOKEN")):
        return [Finding("Telegram is off. Set TELEGRAM_TOKEN to turn it on.")]
    parse_address(settings.telegram.webhook_listen)
    return asyncio.run(
        asyncio.wait_for(telegram.diagnose(token, settings.telegram), NETWORK_SECONDS)
    )


def _http(settings: Settings) -> list[Finding]:
    if not settings.http.listen:
        return [Finding("HTTP is off. `subtext run --http 127.0.0.1:8080` turns it on.")]
    http.safe_address(settings.http.listen)
    return [Finding(f"HTTP: {settings.http.listen}")]
