"""Times the shipped models through `subtext chat` and the HTTP server, as users call them."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import psutil
import typer

from corpus_tools.dialogues import read_dialogues
from tests.bot.support import SUBTEXT, environment, free_port, wait_for_port, write_config

ROOT = Path(__file__).parents[1]
MESSAGES = (ROOT / "benchmarks/data/prompts.txt").read_text(encoding="utf-8").splitlines()
BURST, REPEATS = 20, 5


def chat(scratch: Path, lines: Sequence[str], *options: str) -> list[float]:
    """Seconds for each line. The first includes starting up."""
    started, times = time.perf_counter(), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = [SUBTEXT, "chat", "--seed", "0", *options]
    with subprocess.Popen(command, env=environment(scratch), cwd=scratch, **pipes) as process:
        for line in lines:
            print(line, file=process.stdin)
            assert process.stdout.readline()
            times.append(time.perf_counter() - started)
            started = time.perf_counter()
        process.stdin.close()
    return times


@contextmanager
def server(scratch: Path, model: str) -> Iterator[tuple[str, psutil.Process]]:
    write_config(scratch, f'[plugin.respond]\nmodel = "{model}"', ("commands", "safety", "respond"))
    port = free_port()
    command = [SUBTEXT, "run", "--http", f"127.0.0.1:{port}"]
    process = subprocess.Popen(
        command, env=environment(scratch), cwd=scratch, stderr=subprocess.DEVNULL
    )
    try:
        wait_for_port(port, process)
        yield f"http://127.0.0.1:{port}/v1/chat/completions", psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


async def ask_together(url: str, messages: Sequence[str]) -> float:
    async def ask(session: aiohttp.ClientSession, text: str) -> None:
        body = {"model": "subtext", "messages": [{"role": "user", "content": text}]}
        async with session.post(url, json=body, raise_for_status=True) as response:
            assert (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession() as session:
        started = time.perf_counter()
        await asyncio.gather(*(ask(session, text) for text in messages))
        return time.perf_counter() - started


def help_seconds(command: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name(command), "--help"], capture_output=True, check=True
    )
    return time.perf_counter() - started


def main(model: str = "default") -> None:
    def row(measure: str, figure: str) -> None:
        print(f"| {measure} | {figure} |", flush=True)

    # An installed Subtext has its bytecode; the first chat below writes it where it is missing.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Measure | Figure |\n|---|---|")
    with tempfile.TemporaryDirectory() as name:
        scratch, chosen = Path(name), ("--model", model)
        chat(scratch, ["Hello."], *chosen)
        # The same five messages go round, so early and late turns do the same work.
        talks = [chat(scratch, MESSAGES[n::20] * 11, *chosen) for n in range(REPEATS)]
        first = statistics.median(talk[0] for talk in talks)
        early, late = (
            statistics.mean(seconds for talk in talks for seconds in talk[turn - 1 : turn + 4])
            for turn in (5, 50)
        )
        row(
            "Turns 5 to 9, and 50 to 54",
            f"{early:.2f} s and {late:.2f} s: {late / early:.2f} times",
        )
        with server(scratch, model) as (url, process):
            alone = statistics.mean(asyncio.run(ask_together(url, [m])) for m in MESSAGES[:BURST])
            burst = statistics.median(
                asyncio.run(ask_together(url, MESSAGES[:BURST])) for _ in range(REPEATS)
            )
            asyncio.run(ask_together(url, ["What a long day it has been. " * 130]))
            memory = process.memory_info().rss / 1e6
        row("A first message, over HTTP", f"{alone:.2f} s")
        row(f"A burst of {BURST}", f"{burst:.1f} s: {burst / alone:.1f} replies' time")
        row("Start to first reply", f"{first:.1f} s: {first / alone:.1f} replies' time")
        row("Resident memory after all that", f"{memory:.0f} MB")
        first, *later = chat(scratch, MESSAGES[:21], "--model", "classic")
        row("`classic`: start, and a reply", f"{first:.1f} s, and {statistics.median(later):.2f} s")
        dialogues = read_dialogues(ROOT / "models/recipes/default/dialogues")
        replies = list(dict.fromkeys(dialogue.turns[1] for dialogue in dialogues))
        for count in (40, 1000):
            (scratch / "replies.txt").write_text("\n".join(replies[:count]), encoding="utf-8")
            options = (*chosen, "--approved", "replies.txt")
            [cold] = chat(scratch, MESSAGES[:1], *options)
            first, *later = chat(scratch, MESSAGES[:11], *options)
            figure = f"{cold:.1f} s, {first:.1f} s, and {statistics.median(later):.2f} s"
            row(f"{count:,} approved replies: first start, later start, and a reply", figure)
    for command in ("subtext", "corpus-tools"):
        row(f"`{command} --help`", f"{help_seconds(command):.2f} s")


if __name__ == "__main__":
    typer.run(main)
