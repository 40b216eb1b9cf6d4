"""Reads timestamps as people type them."""

import re

# Hours and the fraction may be missing; any of `,.;:` may stand before the fraction.
TIMESTAMP = re.compile(
    r"(?:(\d{1,4}) ?[:;.] ?(?=\d\d? ?[:;] ?\d|\d\d\.\d\d[,.]\d))?"
    r"(\d\d?) ?[:;.] ?(\d\d?)(?: ?[,.;: ] ?(\d{1,6}))?"
)


def seconds(timestamp: str) -> float | None:
    found = TIMESTAMP.search(timestamp)
    if not found:
        return None
    hours, minutes, whole, fraction = found.groups("0")
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(whole)}.{fraction}")
