"""Reads and writes files that hold one thing a line."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from corpus_tools.errors import InputError
from subtext_models.text import read_text

T = TypeVar("T")
Lines = Mapping[int, str]  # by line number


def read_lines(path: Path, code_page: str | None = None) -> Lines:
    """The lines that are not blank, stripped."""
    # Not splitlines(), which also breaks at U+2028 in JSON and at the byte 0x85 in ISO-8859-1.
    lines = map(str.strip, re.split(r"\r\n?|\n", read_text(path, code_page)))
    return {number: line for number, line in enumerate(lines, 1) if line}


def parse_json(path: Path, lines: Lines, convert: Callable[[Any], T], expected: str) -> Iterator[T]:
    """Each line's record, converted. Where `convert` trips, the error says what was `expected`."""
    for number, line in lines.items():
        try:
            yield convert(json.loads(line))
        except json.JSONDecodeError as error:
            problem = f"not JSON ({error.msg}); expected {expected}"
            raise InputError(f"{path}, line {number}: {problem}") from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: expected {expected}") from error


def read_fields(path: Path, *fields: str) -> list[dict[str, Any]]:
    def select(row: Any) -> dict[str, Any]:
        return {field: row[field] for field in fields}

    return list(parse_json(path, read_lines(path), select, f"the fields {', '.join(fields)}"))


def write_json_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text(text, encoding="utf-8")
