"""Reads timestamps as people type them."""

import re

import numpy as np

# Hours and the fraction may be missing; any of `,.;:` may stand before the fraction.
TIMESTAMP = re.compile(
    r"(?:(\d{1,4}) ?[:;.] ?(?=\d\d? ?[:;] ?\d|\d\d\.\d\d[,.]\d))?"
    r"(\d\d?) ?[:;.] ?(\d\d?)(?: ?[,.;: ] ?(\d{1,6}))?"
)
ALL_STANDARD = re.compile(rb"(?:\d\d:\d\d:\d\d[,.]\d\d\d )*+")
MILLISECONDS = np.array(
    [36_000_000, 3_600_000, 0, 600_000, 60_000, 0, 10_000, 1000, 0, 100, 10, 1, 0]
)


def seconds(timestamp: str) -> float | None:
    found = TIMESTAMP.search(timestamp)
    if not found:
        return None
    hours, minutes, whole, fraction = found.groups("0")
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(whole)}.{fraction}")


def clock(timestamps: list[str]) -> list[float]:
    """A film's timestamps in seconds. One that cannot be read repeats the one before."""
    joined = " ".join([*timestamps, ""]).encode()
    if len(joined) == len(MILLISECONDS) * len(timestamps) and ALL_STANDARD.fullmatch(joined):
        digits = np.frombuffer(joined, np.uint8).reshape(-1, len(MILLISECONDS)) - ord("0")
        return list((digits @ MILLISECONDS / 1000).tolist())
    times = [0.0]
    for time in map(seconds, timestamps):
        times.append(times[-1] if time is None else time)
    return times[1:]
