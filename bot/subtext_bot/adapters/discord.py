"""Discord: mentions, replies, direct messages and slash commands, with no privileged intent."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import aiohttp
import discord
from discord import app_commands

from subtext_bot.adapters import CHAT_COMMAND
from subtext_bot.adapters.splitting import split
from subtext_bot.message import Message
from subtext_bot.pipeline import Channel, Pipeline
from subtext_bot.plugin import Command, Finding, SubtextError
from subtext_bot.result import Outcome, Result

log = logging.getLogger(__name__)
# The bot has no voice, so it need not be warned that the voice libraries are missing.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

MAX_LENGTH = 2000
CANNOT_QUOTE = 160002
AUTHENTICATION_FAILED = 4004
BAD_TOKEN = "Discord refused DISCORD_TOKEN: copy a new one from Bot in the Developer Portal"
# Mentions, channels, emoji, times and command links, none of which escape_markdown touches.
TAG = re.compile(r"<(?=[@#:/]|[at]:|id:)")
INVITE_PERMISSIONS = discord.Permissions(
    view_channel=True, send_messages=True, send_messages_in_threads=True, read_message_history=True
)


async def serve(token: str, pipeline: Pipeline, stopping: asyncio.Event) -> None:
    with _plain_errors():
        async with _Client(pipeline, stopping) as client:
            tasks = [asyncio.create_task(step) for step in (client.start(token), stopping.wait())]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*client.in_flight)
            for task in tasks:
                task.cancel()
            with suppress(asyncio.CancelledError):
                await tasks[0]


async def diagnose(token: str) -> list[Finding]:
    with _plain_errors():
        async with discord.Client(intents=discord.Intents.none()) as client:
            await client.login(token)
            link = discord.utils.oauth_url(
                str(client.application_id), permissions=INVITE_PERMISSIONS
            )
            return [Finding(f"Discord knows the token as {client.user}. Invite it with {link}")]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure as error:
        raise SubtextError(BAD_TOKEN) from error
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        if isinstance(error, discord.ConnectionClosed) and error.code == AUTHENTICATION_FAILED:
            raise SubtextError(BAD_TOKEN) from error
        raise SubtextError(f"cannot reach Discord ({error}): check the network") from error


class _Client(discord.AutoShardedClient):
    def __init__(self, pipeline: Pipeline, stopping: asyncio.Event) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
        )
        self.in_flight: set[asyncio.Task[Any]] = set()
        self._pipeline = pipeline
        self._stopping = stopping

    async def setup_hook(self) -> None:
        self._pipeline.database.sign_in("discord", str(self.application_id))
        tree = app_commands.CommandTree(self)
        for command in (CHAT_COMMAND, *self._pipeline.commands):
            tree.add_command(self._slash_command(command))
        try:
            await tree.sync()
        except discord.HTTPException as error:
            log.warning("Slash commands were not updated: HTTP %s", error.status)

    async def on_ready(self) -> None:
        log.info("On Discord as %s, in %d servers", self.user, len(self.guilds))

    async def on_message(self, event: discord.Message) -> None:
        if not self.user or event.author.bot or event.is_system():
            return
        quoted = event.reference and event.reference.resolved
        replies_to_us = isinstance(quoted, discord.Message) and quoted.author == self.user
        if _server(event) and self.user not in event.mentions and not replies_to_us:
            return
        # Empty means an attachment alone, or a reply without a ping, whose text is withheld.
        if event.content:
            event.content = re.sub(rf"<@!?{self.user.id}>[,:]? ?", "", event.content)
            text = event.clean_content.strip()
            message = _message(event, event.author, text, _permissions(event))
            self._begin(self._pipeline.handle(message, _ChatChannel(event)))

    def _slash_command(self, command: Command) -> app_commands.Command[Any, ..., None]:
        prefix = "" if command is CHAT_COMMAND else f"/{command.name} "

        async def required(interaction: discord.Interaction, text: str) -> None:
            self._begin(self._on_slash(interaction, prefix + text))

        async def optional(interaction: discord.Interaction, text: str = "") -> None:
            await required(interaction, text)

        async def bare(interaction: discord.Interaction) -> None:
            await required(interaction, "")

        callback: Any = (optional if prefix else required) if command.argument else bare
        if command.argument:
            callback = app_commands.rename(text=command.argument)(callback)
        if command.moderator:
            callback = app_commands.default_permissions(manage_messages=True)(callback)
        return app_commands.Command(
            name=command.name, description=command.description, callback=callback
        )

    async def _on_slash(self, event: discord.Interaction, text: str) -> None:
        channel = _SlashChannel(event)
        message = _message(event, event.user, text, event.permissions)
        result = await self._pipeline.handle(message, channel)
        with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
            await channel.finish(result)

    def _begin(self, work: Coroutine[Any, Any, Any]) -> None:
        if self._stopping.is_set():
            work.close()
            return
        task = asyncio.create_task(work)
        self.in_flight.add(task)
        task.add_done_callback(self.in_flight.discard)


def _message(
    event: discord.Message | discord.Interaction,
    author: discord.abc.User,
    text: str,
    permissions: discord.Permissions,
) -> Message:
    server = _server(event)
    parent = getattr(event.channel, "parent_id", None)
    return Message(
        text,
        platform="discord",
        chat=str(event.channel and event.channel.id),
        user=str(author.id),
        server=str(server) if server else None,
        parent=str(parent) if parent else None,
        moderator=not server or permissions.manage_messages or permissions.administrator,
        id=str(event.id),
        sent_at=event.created_at.timestamp(),
    )


def _server(event: discord.Message | discord.Interaction) -> int | None:
    """A server that is not cached yet has no `guild`, and must not pass for a direct message."""
    return event.guild.id if event.guild else getattr(event.channel, "guild_id", None)


def _permissions(event: discord.Message) -> discord.Permissions:
    if isinstance(event.author, discord.Member):
        with suppress(discord.ClientException):  # A thread whose parent is not cached.
            return event.channel.permissions_for(event.author)
    return discord.Permissions.none()


def _plain(text: str) -> str:
    # Given whole, discord.py skips all that lies between two masked links, and escapes indents.
    pieces = map(discord.utils.escape_markdown, re.split(r"(\[|^\s+)", text, flags=re.MULTILINE))
    escaped = "".join(r"\[" if piece == "[" else piece for piece in pieces)
    return discord.utils.escape_mentions(TAG.sub(r"\\<", escaped))


def _parts(text: str) -> Iterator[str]:
    return map(_plain, split(text, MAX_LENGTH, lambda part: len(_plain(part))))


class _ChatChannel(Channel):
    def __init__(self, event: discord.Message) -> None:
        self._event = event

    async def typing(self) -> None:
        await self._event.channel.typing()

    async def send(self, text: str) -> None:
        event = self._event
        quote = event.to_reference(fail_if_not_exists=False) if _server(event) else None
        for index, part in enumerate(_parts(text)):
            # Discord drops a repeated nonce, so sending again cannot say it twice.
            post: Any = partial(
                event.channel.send, part, nonce=f"{event.id}-{index}", suppress_embeds=True
            )
            try:
                await post(reference=quote)
            except (aiohttp.ClientError, OSError):
                await post(reference=quote)
            except discord.HTTPException as error:
                if error.code != CANNOT_QUOTE:
                    raise
                await post()
            quote = None


class _SlashChannel(Channel):
    """An interaction must be acknowledged within three seconds, and never left thinking."""

    def __init__(self, event: discord.Interaction) -> None:
        self._event = event
        self._deferred: asyncio.Task[Any] | None = None

    def admitted(self) -> None:
        self._deferred = asyncio.create_task(self._event.response.defer(thinking=True))

    async def send(self, text: str) -> None:
        if self._deferred:
            await self._deferred
        for part in _parts(text):
            await self._event.followup.send(part, suppress_embeds=True)

    async def finish(self, result: Result) -> None:
        if result.outcome in (Outcome.ANSWERED, Outcome.DUPLICATE):
            return
        if not self._deferred:
            await self._event.response.send_message(result.outcome.excuse, ephemeral=True)
            return
        await self._deferred
        await self._event.delete_original_response()
        await self._event.followup.send(result.outcome.excuse, ephemeral=True)
