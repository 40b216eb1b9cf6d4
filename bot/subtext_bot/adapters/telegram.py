"""Telegram, by polling or webhook. Under privacy mode a group reaches it by /chat and replies."""

import asyncio
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import telegram
from telegram.constants import ChatAction, ChatMemberStatus, ChatType, MessageEntityType
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    InvalidToken,
    NetworkError,
    TelegramError,
    TimedOut,
)
from telegram.ext import AIORateLimiter, Application, MessageHandler, Updater, filters
from telegram.request import HTTPXRequest

from subtext_bot.adapters import CHAT_COMMAND
from subtext_bot.adapters.splitting import split
from subtext_bot.message import Message
from subtext_bot.pipeline import Channel, Pipeline
from subtext_bot.plugin import Finding, SubtextError
from subtext_bot.settings import Telegram, parse_address

log = logging.getLogger(__name__)

PLATFORM = "telegram"
MAX_LENGTH = 4096
TOKEN_CHECK_SECONDS = 60
NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)
MENTION = re.compile(r"(?<!\w)@(?=\w)")


async def serve(token: str, pipeline: Pipeline, stopping: asyncio.Event) -> None:
    settings = pipeline.settings.telegram
    pipeline.database.sign_in(PLATFORM, token.partition(":")[0])  # the bot's public id
    builder = Application.builder().token(token).base_url(_base_url(settings))
    builder.get_updates_request(_Polling(connection_pool_size=1))
    app = builder.concurrent_updates(True).rate_limiter(_SendLimiter(max_retries=3)).build()
    wanted = filters.UpdateType.MESSAGE & (filters.TEXT | filters.StatusUpdate.MIGRATE)
    app.add_handler(MessageHandler(wanted, partial(_on_update, pipeline)))
    commands = [(c.name, c.description) for c in (CHAT_COMMAND, *pipeline.commands)]
    assert app.updater
    with _plain_errors():
        async with app, AsyncExitStack() as stack:
            try:
                await app.bot.set_my_commands(commands)
            except TelegramError as error:
                log.warning("Telegram's command menu was not updated: %s", error)
            await app.start()
            stack.push_async_callback(app.stop)  # Waits for the replies in flight.
            await _listen(app.updater, settings)
            stack.push_async_callback(app.updater.stop)
            log.info("On Telegram as @%s", app.bot.username)
            await _watch_token(app.bot, stopping)


async def diagnose(token: str, settings: Telegram) -> list[Finding]:
    with _plain_errors():
        async with telegram.Bot(token, base_url=_base_url(settings)) as bot:
            reach = "/chat and replies"
            if bot.bot.can_read_all_group_messages:
                reach = f"mentions, {reach}"
            return [Finding(f"Telegram knows the token as @{bot.username}. Groups use {reach}.")]


def _base_url(settings: Telegram) -> str:
    return f"{settings.api_url.rstrip('/')}/bot"


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except InvalidToken:
        raise SubtextError("Telegram refused TELEGRAM_TOKEN: ask @BotFather for it") from None
    except BadRequest as error:
        raise SubtextError(f"Telegram refused the set-up ({error}): check [telegram]") from error
    except TelegramError as error:
        raise SubtextError(f"cannot reach Telegram ({error}): check the network") from error


async def _listen(updater: Updater, settings: Telegram) -> None:
    if not settings.webhook_url:
        await updater.start_polling(allowed_updates=["message"], error_callback=_on_polling_error)
        return
    host, port = parse_address(settings.webhook_listen)
    try:
        await updater.start_webhook(
            host,
            port,
            url_path=urlsplit(settings.webhook_url).path,
            webhook_url=settings.webhook_url,
            secret_token=secrets.token_urlsafe(32),
            allowed_updates=["message"],
        )
    except OSError as error:
        raise SubtextError(
            f"cannot listen for the webhook ({error}): change webhook_listen"
        ) from error


def _on_polling_error(error: TelegramError) -> None:
    if isinstance(error, Conflict):
        log.error("Another process is using TELEGRAM_TOKEN: stop one of the two")
    else:
        log.warning("Polling Telegram failed (%s); trying again", type(error).__name__)


async def _watch_token(bot: telegram.Bot, stopping: asyncio.Event) -> None:
    """A revoked token ends the polling without telling anyone, and the bot would look alive."""
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), TOKEN_CHECK_SECONDS)
            return
        try:
            await bot.get_me()
        except InvalidToken:
            raise
        except TelegramError as error:
            log.warning("Telegram is out of reach (%s)", type(error).__name__)


class _Polling(HTTPXRequest):
    """The library would ask for ever for an update that it cannot parse, and hear no other."""

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        answer = HTTPXRequest.parse_json_payload(payload)
        for update in answer.get("result", ()):
            try:
                telegram.Update.de_json(update)
            except Exception:
                log.warning("Skipped an update that python-telegram-bot cannot read: upgrade it")
                update.pop("message", None)
        return answer


class _SendLimiter(AIORateLimiter):
    """Typing and look-ups must not use up a group's twenty messages a minute."""

    async def process_request(  # type: ignore[override]
        self, callback: Any, args: Any, kwargs: Any, endpoint: str, **rest: Any
    ) -> Any:
        if endpoint == "sendMessage":
            return await super().process_request(callback, args, kwargs, endpoint, **rest)
        return await callback(*args, **kwargs)


async def _on_update(pipeline: Pipeline, update: telegram.Update, _: object) -> None:
    event, sender = update.message, update.effective_sender
    if not event or not sender:
        return
    if event.migrate_to_chat_id or event.migrate_from_chat_id:
        old, new = event.migrate_from_chat_id, event.migrate_to_chat_id
        pipeline.database.move_group(PLATFORM, str(old or event.chat_id), str(new or event.chat_id))
        return
    if event.is_automatic_forward or (isinstance(sender, telegram.User) and sender.is_bot):
        return
    if (text := _addressed_text(event, {command.name for command in pipeline.commands})) is None:
        return
    chat, topic = str(event.chat_id), _topic(event)
    message = Message(
        text,
        PLATFORM,
        chat=f"{chat}/{topic}" if topic else chat,
        user=str(sender.id),
        server=None if event.chat.type == ChatType.PRIVATE else chat,
        parent=chat if topic else None,
        # True in a private chat, and of an anonymous admin, who speaks as the group.
        moderator=sender.id == event.chat_id,
        id=str(event.message_id),
        sent_at=event.date.timestamp(),
    )
    await pipeline.handle(message, _Channel(event, sender.id, pipeline))


def _topic(event: telegram.Message) -> int | None:
    return event.message_thread_id if event.is_topic_message else None


def _addressed_text(event: telegram.Message, commands: set[str]) -> str | None:
    """The text without the bot's name, or None if it was meant for someone else."""
    bot, text = event.get_bot(), event.text or ""
    username, private = bot.username.lower(), event.chat.type == ChatType.PRIVATE
    for entity, word in event.parse_entities([MessageEntityType.BOT_COMMAND]).items():
        if entity.offset == 0:
            name, _, target = word[1:].lower().partition("@")
            known = name in commands or name == CHAT_COMMAND.name
            if not (target == username if target else known or private):
                return None
            argument = text[len(word) :].strip()
            if name == "start" and not known:
                return ""
            return argument if name == CHAT_COMMAND.name else f"/{name} {argument}"
    mentions = event.parse_entities([MessageEntityType.MENTION]).values()
    quoted = event.reply_to_message
    # In a topic, every message counts as a reply to the one that opened it.
    author = quoted.from_user if quoted and not quoted.forum_topic_created else None
    if private or f"@{username}" in map(str.lower, mentions) or (author and author.id == bot.id):
        return re.sub(rf"@{username}\b[,:]? ?", "", text, flags=re.IGNORECASE).strip()
    return None


def _plain(text: str) -> str:
    """No markup is parsed, but an @name would still ping its owner."""
    return MENTION.sub("@\N{WORD JOINER}", text)


class _Channel(Channel):
    def __init__(self, event: telegram.Message, sender: int, pipeline: Pipeline) -> None:
        self._event = event
        self._sender = sender
        self._database = pipeline.database
        self._bot = event.get_bot()
        self._chat = event.chat_id
        self._quote = None
        if event.chat.type != ChatType.PRIVATE:
            self._quote = telegram.ReplyParameters(event.id, allow_sending_without_reply=True)

    async def moderates(self) -> bool:
        with suppress(BadRequest):  # Someone who posts as a channel is no member.
            member = await self._bot.get_chat_member(self._chat, self._sender)
            return member.status in (ChatMemberStatus.OWNER, ChatMemberStatus.ADMINISTRATOR)
        return False

    async def typing(self) -> None:
        await self._bot.send_chat_action(self._chat, ChatAction.TYPING, _topic(self._event))

    async def send(self, text: str) -> None:
        for part in split(text, MAX_LENGTH, lambda p: len(_plain(p).encode("utf-16-le")) // 2):
            try:
                await self._post(part)
            except ChatMigrated as moved:
                self._database.move_group(PLATFORM, str(self._chat), str(moved.new_chat_id))
                self._chat, self._quote = moved.new_chat_id, None
                await self._post(part)
            except (BadRequest, TimedOut):  # After a timeout it may well have been sent.
                raise
            except NetworkError:
                await self._post(part)
            self._quote = None

    async def _post(self, text: str) -> None:
        await self._bot.send_message(
            self._chat,
            _plain(text),
            message_thread_id=_topic(self._event),
            reply_parameters=self._quote,
            link_preview_options=NO_PREVIEW,
        )
