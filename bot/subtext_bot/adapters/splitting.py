"""Cuts a reply to a platform's length limit, which each platform measures its own way."""

from collections.abc import Callable, Iterator


def split(text: str, limit: int, size: Callable[[str], int]) -> Iterator[str]:
    """Non-blank parts with `size(part) <= limit`, cut at a line end or space where one is near."""
    rest = text.strip()
    while rest:
        end = min(len(rest), limit)
        while True:
            part = rest[: _near_break(rest, end)].rstrip()
            if (measured := size(part)) <= limit:
                break
            end = len(part) * limit // measured
        yield part
        rest = rest[len(part) :].lstrip()


def _near_break(text: str, end: int) -> int:
    if end == len(text):
        return end
    breaks = (text.rfind(separator, end // 2, end + 1) for separator in "\n ")
    return next((index for index in breaks if index > 0), end)
