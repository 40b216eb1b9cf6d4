import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Sent:
    """A message that the platform accepted from the bot."""

    chat: int
    thread: int | None
    text: str
    payload: dict


class FakeServer:
    """What the loopback Discord and Telegram have in common."""

    def __init__(self):
        self.sent = []
        self.typing = []
        self.menu = []
        self.faults = deque()
        """What the next sends meet: "flood", "drop", "gateway error" or "forbidden"."""
        self.arrived = asyncio.Event()
        self._calls = defaultdict(list)
        self.app = web.Application()

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def texts(self):
        return [message.text for message in self.sent]

    def flood_wait(self, bucket, allowed, seconds):
        """Count a call, or say how long it should have waited."""
        now = time.monotonic()
        calls = self._calls[bucket] = [at for at in self._calls[bucket] if at > now - seconds]
        if len(calls) >= allowed:
            return calls[0] + seconds - now
        calls.append(now)
        return 0

    def accept(self, message):
        self.sent.append(message)
        self.arrived.set()
