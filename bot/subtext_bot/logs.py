"""Logging that holds no message text and no tokens."""

import logging
import os
import traceback
from pathlib import Path
from typing import Any

from subtext_bot.plugin import SubtextError
from subtext_bot.settings import SECRETS


def describe(error: BaseException, *, quote: bool = False) -> str:
    """Say what was raised and where. An exception's own words may quote the user."""
    if isinstance(error, SubtextError):
        return str(error)
    frames = reversed(traceback.extract_tb(error.__traceback__)[-3:])
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    what = repr(error) if quote else type(error).__name__
    return f"{what} at {places}" if places else what


def redact(text: str) -> str:
    for name in SECRETS:
        if value := os.environ.get(name, "").strip():
            text = text.replace(value, f"<{name}>")
    return text


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith("telegram") and record.levelno >= logging.CRITICAL:
            record.args = None  # The library quotes in full an update that it cannot parse.
        record.exc_text = None
        return redact(super().format(record))

    def formatException(self, ei: Any) -> str:
        return describe(ei[1]) if ei[1] else ""


def configure_logging(*, serving: bool) -> None:
    handler = logging.StreamHandler()
    layout = "%(asctime)s %(levelname)s %(name)s: %(message)s" if serving else "%(message)s"
    handler.setFormatter(PrivateFormatter(layout))
    # Below WARNING, the chat libraries log whole requests.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("subtext_bot").setLevel(logging.INFO if serving else logging.WARNING)
