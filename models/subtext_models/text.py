"""Turns the bytes of a user's text file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

# Left to choose among all code pages, the detector garbles English with a few accents.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_text(path: Path) -> str:
    readings = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0)
    # Bytes that are valid UTF-8 are meant as UTF-8, however odd their characters look.
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise OSError(f"{path} is not text in UTF-8, UTF-16, UTF-32 or Windows-1252")
    return str(best)
