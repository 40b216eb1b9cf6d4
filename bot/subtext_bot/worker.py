"""One thread behind a bounded queue, for a plugin's blocking work.

Each plugin has its own, so one that hangs does not starve the others. The thread is a daemon,
which an executor's is not, so it cannot hold up the exit either.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class OverloadedError(Exception):
    """The job was not run, because too many are ahead of it."""


class Worker:
    def __init__(self, capacity: int) -> None:
        self.waiting = 0
        self._capacity = capacity
        self._turn = asyncio.Lock()
        self._busy_since: float | None = None
        self._jobs: queue.SimpleQueue[tuple[Callable[[int], Any], Future[Any]] | None] = (
            queue.SimpleQueue()
        )
        threading.Thread(target=self._work, name="subtext-worker", daemon=True).start()

    @property
    def busy_seconds(self) -> float:
        return 0 if self._busy_since is None else time.monotonic() - self._busy_since

    async def run(self, job: Callable[[int], T], start_by: float) -> T:
        await self._wait_for_turn(start_by)
        self._busy_since = time.monotonic()
        outcome: Future[T] = Future()
        finished = asyncio.wrap_future(outcome)
        finished.add_done_callback(self._end_turn)
        self._jobs.put((job, outcome))
        # A caller that is cut off must not pass the turn on while the thread is still busy.
        return await asyncio.shield(finished)

    async def close(self, patience: float) -> None:
        with suppress(OverloadedError):
            await self._wait_for_turn(time.monotonic() + patience)
        self._jobs.put(None)

    async def _wait_for_turn(self, start_by: float) -> None:
        if self.waiting >= self._capacity:
            raise OverloadedError
        self.waiting += 1
        try:
            async with asyncio.timeout(start_by - time.monotonic()):
                await self._turn.acquire()
        except TimeoutError:
            raise OverloadedError from None
        finally:
            self.waiting -= 1

    def _end_turn(self, finished: asyncio.Future[Any]) -> None:
        finished.exception()  # Or asyncio would log an abandoned job's error, text and all.
        self._busy_since = None
        self._turn.release()

    def _work(self) -> None:
        for job, outcome in iter(self._jobs.get, None):
            try:
                outcome.set_result(job(self.waiting))
            except (StopIteration, SystemExit) as error:  # Neither can cross an asyncio future.
                outcome.set_exception(RuntimeError(repr(error)))
            except Exception as error:
                outcome.set_exception(error)
