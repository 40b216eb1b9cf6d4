"""What the pipeline and each adapter cost without the model, and a soak test.

Run from the repository root with the `dev` extra: `python -m benchmarks.pipeline`.

Messages go one at a time through the real client libraries to the loopback servers of the test
suite, so each figure is a whole round trip, the stand-in server's share included. The real
`commands` and `safety` plugins run, and history is written to disk.
"""

import argparse
import asyncio
import gc
import itertools
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path

import psutil

from subtext_bot import Message
from subtext_bot.loader import load_plugins
from subtext_bot.pipeline import Pipeline
from subtext_bot.settings import Settings
from tests.adapters import bots
from tests.bot.support import SUBTEXT, write_config

PLUGINS = ["commands", "safety", str(Path(__file__).with_name("instant.py"))]
UNLIMITED = {"user_per_minute": 0, "chat_per_minute": 0}
TEXT = "I finally got the job that I told you about last week!"
WARM_UP = 10
PAUSE_SECONDS = 0.04  # Keeps under Telegram's 30 messages a second, and is not timed.
CONVERSATIONS, SOAK_MESSAGES, SOAK_SAMPLES = 200, 10_000, 5


async def report(name: str, exchange: Callable[[], Awaitable[object]], count: int) -> None:
    times = []
    for _ in range(WARM_UP + count):
        started = time.perf_counter()
        if not await exchange():
            raise SystemExit(f"{name} gave no reply")
        times.append(1000 * (time.perf_counter() - started))
        await asyncio.sleep(PAUSE_SECONDS)
    cuts = statistics.quantiles(times[WARM_UP:], n=20)
    print(f"| {name} | {cuts[9]:.2f} | {cuts[18]:.2f} |", flush=True)


def bare_pipeline(folder: Path, **limits: int) -> Pipeline:
    settings = Settings.model_validate({"plugins": PLUGINS, "limits": UNLIMITED | limits})
    return Pipeline(settings, load_plugins(settings), folder / "subtext.db")


async def time_pipeline(folder: Path, count: int) -> None:
    async def exchange() -> str | None:
        return (await pipeline.handle(Message(TEXT, "bench", "chat", "user"))).text

    async with bare_pipeline(folder) as pipeline:
        await report("Pipeline alone", exchange, count)


async def time_chat(name: str, platform: str, folder: Path, count: int) -> None:
    async def exchange() -> bool:
        user.server.arrived.clear()
        await user.post(TEXT, direct=True)
        return await asyncio.wait_for(user.server.arrived.wait(), 30)

    database = folder / "subtext.db"
    async with bots.chat_bot(
        platform, plugins=PLUGINS, limits=UNLIMITED, database=database
    ) as user:
        await report(name, exchange, count)


async def time_adapters(folder: Path, count: int) -> None:
    print("| Round trip without the model | Median, ms | 95th percentile, ms |\n|---|---|---|")
    await time_pipeline(folder, count)
    write_config(folder, plugins=PLUGINS)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with bots.child([SUBTEXT, "chat"], folder, **pipes) as process:
        await report("Terminal", lambda: bots.TerminalUser(process).ask(TEXT), count)
    await time_chat("Discord", "discord", folder, count)
    await time_chat("Telegram, polling", "telegram", folder, count)
    await time_chat("Telegram, webhook", "webhook", folder, count)
    async with bots.http_bot(plugins=PLUGINS) as user:
        await report("HTTP, `openai` client", lambda: user.complete(TEXT), count)
    with bots.action_server(folder, stderr=subprocess.DEVNULL) as url:
        await report("Rasa action server", lambda: bots.RasaUser(url).ask(TEXT), count)


async def soak(folder: Path, queue: int) -> None:
    """Each conversation sends its next message as soon as its last one is settled."""
    outcomes: Counter[str] = Counter()
    serial = itertools.count()

    async def converse(chat: str) -> None:
        text = f"This is conversation {chat}."
        for _ in range(SOAK_MESSAGES // CONVERSATIONS // SOAK_SAMPLES):
            result = await pipeline.handle(Message(text, "bench", chat, chat, id=str(next(serial))))
            outcomes[result.outcome.value] += 1
            outcomes["crossed"] += bool(result.reply and result.reply.details["heard"] != [text])

    resident = []
    async with bare_pipeline(folder, queue=queue) as pipeline:
        for _ in range(SOAK_SAMPLES):
            await asyncio.gather(*(converse(str(chat)) for chat in range(CONVERSATIONS)))
            gc.collect()
            resident.append(f"{psutil.Process().memory_info().rss / 1e6:.1f}")
    print(f"\nSoak, {CONVERSATIONS} conversations, queue of {queue}: {dict(outcomes)}")
    print(f"Resident MB after each {SOAK_MESSAGES // SOAK_SAMPLES} messages: {', '.join(resident)}")
    if outcomes["crossed"] or outcomes["answered"] + outcomes["shed"] != SOAK_MESSAGES:
        raise SystemExit("A message was lost or crossed conversations")


async def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        await time_adapters(Path(folder), count)
        for queue in (CONVERSATIONS, Settings().limits.queue):
            await soak(Path(folder, str(queue)), queue)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=200, help="timed for each adapter")
    asyncio.run(main(parser.parse_args().messages))
