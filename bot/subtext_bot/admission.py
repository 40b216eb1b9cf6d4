"""What is turned away before any plugin sees it."""

import time
from collections import deque

from cachetools import TTLCache

from subtext_bot.database import Database
from subtext_bot.message import Message
from subtext_bot.result import Outcome
from subtext_bot.settings import Settings

MAX_TRACKED = 100_000
MINUTE = 60


class RateLimit:
    """A sliding window for each key. Only admitted messages count."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._times: TTLCache[object, deque[float]] = TTLCache(MAX_TRACKED, MINUTE)

    def exceeded(self, key: object) -> bool:
        times = self._times.get(key)
        if not times or len(times) < self._per_minute:
            return False
        return times[0] > time.monotonic() - MINUTE

    def count(self, key: object) -> None:
        if self._per_minute:
            times = self._times[key] = self._times.get(key) or deque(maxlen=self._per_minute)
            times.append(time.monotonic())


class Admission:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._access = {"discord": settings.discord, "telegram": settings.telegram}
        self._stale_seconds = settings.limits.stale_seconds
        # A repeat that comes later than this is stale anyway.
        self._seen: TTLCache[int, None] = TTLCache(MAX_TRACKED, 2 * self._stale_seconds)
        self._users = RateLimit(settings.limits.user_per_minute)
        self._chats = RateLimit(settings.limits.chat_per_minute)

    def refusal(self, message: Message, is_command: bool) -> Outcome | None:
        if not self._allowed(message):
            return Outcome.DENIED
        if self._repeated(message):
            return Outcome.DUPLICATE
        return self.lapsed(message, is_command) or self._limited(message, is_command)

    def lapsed(self, message: Message, is_command: bool) -> Outcome | None:
        """The refusals that can also come true while a message waits its turn."""
        if time.time() - message.sent_at > self._stale_seconds:
            return Outcome.STALE
        return Outcome.PAUSED if not is_command and self.paused(message) else None

    def paused(self, message: Message) -> bool:
        return "paused" in self._database.data(message.platform, "chat", message.chat)

    def _allowed(self, message: Message) -> bool:
        if not (access := self._access.get(message.platform)):
            return True
        if access.users and message.user not in access.users:
            return False
        place_lists = [ids for ids in (access.servers, access.chats) if ids]
        if message.server is None:
            by_default = not place_lists or message.chat in access.chats
            return by_default if access.direct_messages is None else access.direct_messages
        if not place_lists:
            return True
        formerly = self._database.data(message.platform, "server", message.server).get("formerly")
        in_server = {message.server, formerly}.intersection(access.servers)
        in_chat = {message.chat, message.parent, formerly}.intersection(access.chats)
        return bool((in_server or not access.servers) and (in_chat or not access.chats))

    def _repeated(self, message: Message) -> bool:
        if message.id is None:
            return False
        key = hash((message.platform, message.chat, message.id))
        repeated = key in self._seen
        self._seen[key] = None
        return repeated

    def _limited(self, message: Message, is_command: bool) -> Outcome | None:
        # Commands are counted apart, so that a flood cannot lock out /pause or /forget.
        limits: list[tuple[RateLimit, object]] = [
            (self._users, (message.platform, message.user, is_command))
        ]
        if not is_command:
            limits.append((self._chats, (message.platform, message.chat)))
        if any(limit.exceeded(key) for limit, key in limits):
            return Outcome.LIMITED
        for limit, key in limits:
            limit.count(key)
        return None
