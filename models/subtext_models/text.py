"""Turns the bytes of a user's text file into text."""

from pathlib import Path

from charset_normalizer import from_bytes


def decode(data: bytes, code_page: str | None = None) -> str | None:
    """None unless the bytes are Unicode or fit `code_page`, which is Windows-1252 if not given."""
    # Left to choose among all code pages, the detector garbles English with a few accents.
    encodings = ["utf_8", "utf_16", "utf_32", code_page or "cp1252"]
    readings = from_bytes(data, cp_isolation=encodings, threshold=1.0)
    # Bytes that are valid UTF-8 are meant as UTF-8, however odd their characters look.
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    return None if best is None else str(best)


def read_text(path: Path, code_page: str | None = None) -> str:
    if (text := decode(path.read_bytes(), code_page)) is None:
        raise OSError(
            f"{path} is not text in UTF-8, UTF-16, UTF-32 or {code_page or 'Windows-1252'}"
        )
    return text
