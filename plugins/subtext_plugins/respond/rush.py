"""How `respond` keeps up when messages wait: narrower beams, and two conversations at once.

A step streams all the weights however few its hypotheses, so a narrow beam gains little from a
second core. Each core then takes a conversation of its own, some of them ahead of their turn.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import dropwhile

from subtext_bot import Context
from subtext_plugins.respond.responder import Candidate, Responder
from subtext_plugins.respond.settings import Decoding

NARROWEST_BEAM = 8
# Enough that one core stays busy while the other writes a long reply.
STARTED_AT_ONCE = 4


@dataclass(eq=False)
class _Request:
    turns: Sequence[str]
    decoding: Decoding
    deadline: float
    started: Future[list[Candidate]] | None = None

    def run(self, responder: Responder, waiting: int) -> list[Candidate]:
        # With others waiting, a slightly worse reply now beats the best one later.
        width = self.decoding.beam_width
        narrowed = max(min(width, NARROWEST_BEAM), width // (1 + waiting))
        decoding = self.decoding.model_copy(update={"beam_width": narrowed})
        return responder.respond(self.turns, decoding, self.deadline)


class Rush:
    def __init__(self, responder: Responder) -> None:
        self._responder = responder
        self._line: list[_Request] = []  # Only the event loop changes it.

    async def respond(
        self, turns: Sequence[str], decoding: Decoding, context: Context
    ) -> list[Candidate]:
        request = _Request(turns, decoding, context.deadline)
        self._line.append(request)
        try:
            return await context.offload(partial(self._take_turn, request))
        except Exception:
            # Shed while it waited for its turn. Were a reply in the making thrown away, those
            # behind it would wait in vain and be shed too.
            if not request.started or request.started.cancel():
                raise
            return await asyncio.wrap_future(request.started)
        finally:
            self._line.remove(request)

    def _take_turn(self, request: _Request, waiting: int) -> list[Candidate]:
        # Those before it have had their turn, though they may not have left the line yet.
        line = list(dropwhile(lambda other: other is not request, self._line.copy()))
        if waiting and self._cores:
            for other in line[:STARTED_AT_ONCE]:
                other.started = other.started or self._cores.submit(other, waiting)
        if request.started:
            return request.started.result()
        return request.run(self._responder, waiting)

    @cached_property
    def _cores(self) -> "_Cores | None":
        halves = self._responder.halves()
        return _Cores(halves) if halves else None


class _Cores:
    """A thread for each responder."""

    def __init__(self, responders: list[Responder]) -> None:
        self._idle = responders
        self._threads = ThreadPoolExecutor(len(responders), "rush")

    def submit(self, request: _Request, waiting: int) -> Future[list[Candidate]]:
        def run() -> list[Candidate]:
            responder = self._idle.pop()
            try:
                return request.run(responder, waiting)
            finally:
                self._idle.append(responder)

        return self._threads.submit(run)
