"""Shows a run's loss, validation perplexity and time left: as a bar, or as lines in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as rich
from rich.console import Console

from corpus_tools.training.loop import Progress

LOG_SECONDS = 30


def describe(progress: Progress) -> str:
    left = round(max(0, progress.seconds * (1 / progress.done - 1))) if progress.done else None
    return (
        f"{min(progress.done, 1):.0%}  loss {progress.loss:.2f}  "
        f"validation perplexity {progress.perplexity:.1f}  "
        f"{progress.tokens / max(progress.seconds, 1e-3):,.0f} tokens/s  "
        f"{'?' if left is None else timedelta(seconds=left)} left"
    )


@contextmanager
def showing(console: Console) -> Iterator[Callable[[Progress], None]]:
    columns = rich.BarColumn(20), rich.TextColumn("{task.description}")
    with rich.Progress(*columns, console=console, transient=True, refresh_per_second=1) as bar:
        task, logged_at = bar.add_task("", total=1), 0.0

        def show(progress: Progress) -> None:
            nonlocal logged_at
            bar.update(task, completed=progress.done, description=describe(progress))
            if not console.is_terminal and progress.seconds - logged_at >= LOG_SECONDS:
                logged_at = progress.seconds
                console.print(describe(progress))

        yield show
