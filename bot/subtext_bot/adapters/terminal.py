"""`subtext chat`: a prompt for people, and one line out for each line in for scripts."""

import asyncio
import io
import json
import sys
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack, redirect_stdout, suppress

from pydantic_core import to_json

from subtext_bot.message import Message
from subtext_bot.pipeline import Pipeline
from subtext_bot.result import Result

PLATFORM = "terminal"


def chat(pipeline: Pipeline, *, as_json: bool) -> None:
    name, interactive = pipeline.settings.name, sys.stdin.isatty()
    # A new chat each run, on one lasting server: history starts afresh, and /never holds.
    conversation = uuid.uuid4().hex
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        with redirect_stdout(sys.stderr):
            runner.run(stack.enter_async_context(pipeline))
        stack.callback(pipeline.database.erase, PLATFORM, "chat", conversation)
        try:
            for line in filter(str.strip, _typed_lines(name) if interactive else _piped_lines()):
                message = Message(line, PLATFORM, conversation, "you", PLATFORM, moderator=True)
                with redirect_stdout(sys.stderr):  # A plugin's print() is no reply.
                    result = runner.run(pipeline.handle(message))
                print(_render(result, name, interactive, as_json), flush=True)
        finally:
            with redirect_stdout(sys.stderr):
                runner.run(stack.aclose())


def _typed_lines(name: str) -> Iterator[str]:
    with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
        import readline  # noqa: F401
    print(f"Talking to {name}. /help lists the commands, and Ctrl-D leaves.", file=sys.stderr)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("You: ")
    print(file=sys.stderr)


def _piped_lines() -> Iterator[str]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline=None)
    with open(sys.stdin.fileno(), "rb", closefd=False) as piped:
        # It names the Unicode encoding from the first bytes, so a dialogue over a pipe never waits.
        encoding = json.detect_encoding(piped.peek(4))
        yield from io.TextIOWrapper(piped, encoding, errors="replace")


def _render(result: Result, name: str, interactive: bool, as_json: bool) -> str:
    if as_json:
        details = result.reply.details if result.reply else {}
        plain = json.loads(to_json(dict(details), inf_nan_mode="null", fallback=str))
        return json.dumps({"reply": result.text, "plugin": result.plugin, "details": plain})
    if interactive:
        return f"{name}: {result.text or f'({result.outcome.excuse})'}"
    return " ".join((result.text or "").split())
