"""What every table is given: the data, and a work folder in which finished steps are kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

T = TypeVar("T")


@dataclass(frozen=True)
class Experiment:
    data: Path
    work: Path

    def step(self, name: str, compute: Callable[[], T]) -> T:
        """Computes a JSON value once. A run that is killed repeats only its unfinished step."""
        path = self.work / f"{name}.json"
        if not path.exists():
            print(f"Running {name}", flush=True)
            write_whole(path, json.dumps(compute(), indent=1))
        return cast(T, json.loads(path.read_text(encoding="utf-8")))


def write_whole(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def figure(value: float, digits: int = 3) -> str:
    """As the papers print them: .314 and 4.105."""
    return f"{value:.{digits}f}".removeprefix("0")
