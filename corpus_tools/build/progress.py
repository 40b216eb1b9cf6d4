"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")

LOG_EVERY = 10  # seconds


@contextmanager
def progress(name: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount of work done."""
    console, logged = Console(stderr=True), time.monotonic()
    if done:
        console.print(f"Resuming: {done:,} of {total:,} are done.")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, refresh_per_second=2) as bar:
        task = bar.add_task(name, total=total, completed=done)

        def advance(amount: int) -> None:
            nonlocal logged
            bar.advance(task, amount)
            if not console.is_terminal and time.monotonic() > logged + LOG_EVERY:
                logged = time.monotonic()
                console.print(bar.get_renderable())

        yield advance


def tracked(name: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    with progress(name, total) as advance:
        for item in items:
            yield item
            advance(1)
