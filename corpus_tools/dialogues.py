"""Reads dialogues to train or evaluate on: built corpora, JSONL and `Name: line` transcripts."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from statistics import multimode
from typing import Any

from corpus_tools.build.report import CORPUS, read_report
from corpus_tools.errors import InputError
from subtext_models.text import read_text

SUFFIXES = (".jsonl", ".txt")
BOT_NAMES = ("assistant", "bot", "agent", "support", "helpdesk", "ai")
USER_NAMES = {"user", "customer", "client", "human", "me"}
# Where two names have this share of the labelled lines, `Error: 0x80` is no third speaker.
TWO_SPEAKERS = 0.9
LINE = re.compile(r"([^\W\d][^:\n]{0,30}?)\s*:(?!//)\s*(.*)")


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Alternating turns. A speaker's consecutive lines are one turn, joined by line breaks."""

    turns: tuple[str, ...]
    has_roles: bool = False  # The odd turns are the bot's, and only those are replies.

    def replies(self) -> range:
        return range(1, len(self.turns), 2 if self.has_roles else 1)


def read_dialogues(path: Path, speaker: str | None = None, split: str = "train") -> list[Dialogue]:
    """Every dialogue of two turns or more in a file, a folder, or one split of a built corpus."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if is_corpus(path):
        if (path / "report.json").exists():
            read_report(path, CORPUS)  # Refuses a format that this release does not know.
        path = path / split
    files = [path] if path.is_file() else sorted(filter(_holds_dialogues, path.rglob("*")))
    found = (dialogue for file in files for dialogue in _read_file(file, speaker))
    dialogues = [dialogue for dialogue in found if len(dialogue.turns) >= 2]
    if speaker and not dialogues:
        raise InputError(f"nobody called {speaker} answers anyone in {path}")
    return dialogues


def is_corpus(path: Path) -> bool:
    return (path / "train").is_dir()


def _holds_dialogues(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def _read_file(path: Path, speaker: str | None) -> Iterator[Dialogue]:
    # Not splitlines(): JSON may hold a raw U+2028.
    lines = [line.strip() for line in re.split(r"\r\n|\r|\n", read_text(path))]
    if path.suffix.lower() == ".jsonl" or next(filter(None, lines), "").startswith("{"):
        spoken = list(_json_lines(path, lines))
    else:
        spoken = list(_transcript(path, lines))
    bot = _find_bot(spoken, speaker)
    return (_to_dialogue(one, bot) for one in spoken)


Spoken = list[tuple[str | None, str]]  # who, if known, and what they said


def _json_lines(path: Path, lines: Sequence[str]) -> Iterator[Spoken]:
    for number, line in enumerate(lines, 1):
        try:
            if line:
                yield _from_record(json.loads(line))
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number}: not JSON ({error.msg})") from error
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f'{path}, line {number}: expected {{"turns": [{{"text": ...}}]}} '
                'or {"messages": [{"role": ..., "content": ...}]}'
            ) from error


def _from_record(record: Any) -> Spoken:
    if "turns" in record:
        return [(None, turn["text"].strip()) for turn in record["turns"]]
    roles = [(message["role"].lower(), message.get("content")) for message in record["messages"]]
    return [(role, _content(said)) for role, said in roles if role in ("user", "assistant")]


def _content(content: Any) -> str:
    if isinstance(content, list):
        content = " ".join(part.get("text", "") for part in content)
    return " ".join((content or "").split())


def _transcript(path: Path, lines: Sequence[str]) -> Iterator[Spoken]:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line]
    labels = {number: match for number, line in filled if (match := LINE.fullmatch(line))}
    names = Counter(match[1].casefold() for match in labels.values())
    main = dict(names.most_common(2))
    speakers = main if sum(main.values()) >= TWO_SPEAKERS * len(labels) else names
    gaps = {after: after - before for (before, _), (after, _) in pairwise(filled)}
    # Dialogues end at a wider gap than the usual one, so double spacing changes nothing.
    usual = min(multimode(gap for number, gap in gaps.items() if number in labels), default=1)
    spoken: Spoken = []
    for number, line in filled:
        match = labels.get(number)
        if not line.strip("-=*_ ") or (match and gaps.get(number, 0) > usual):
            yield spoken
            spoken = []
        if match and (not spoken or match[1].casefold() in speakers):
            spoken.append((match[1].casefold(), match[2]))
        elif spoken:
            spoken[-1] = spoken[-1][0], f"{spoken[-1][1]} {line}".strip()
        elif line.strip("-=*_ "):
            raise InputError(f"{path}, line {number}: a dialogue must start with `Name: line`")
    yield spoken


def _find_bot(spoken: list[Spoken], speaker: str | None) -> str | None:
    """The named speaker; else one called a bot; else the one of two who usually answers."""
    names = {name for lines in spoken for name, _ in lines if name}
    if speaker and names:
        return speaker.casefold()
    if called := [name for name in BOT_NAMES if name in names]:
        return called[0]
    if len(names) == 2 and names & USER_NAMES:
        return min(names - USER_NAMES, default=None)
    if len(names) == 2:
        openers = Counter(lines[0][0] for lines in spoken if lines)
        return min(sorted(names), key=openers.__getitem__)
    return None


def _to_dialogue(spoken: Spoken, bot: str | None) -> Dialogue:
    # An export that was cut mid-emoji holds half a surrogate pair, which is no character.
    said = [
        (name, whole) for name, text in spoken if (whole := text.encode(errors="ignore").decode())
    ]
    if all(name is None for name, _ in said):
        return Dialogue(tuple(text for _, text in said))
    runs = groupby(said, key=lambda line: line[0] == bot if bot else line[0])
    turns = ["\n".join(text for _, text in run) for _, run in runs]
    opens = bot is not None and said[0][0] == bot
    return Dialogue(tuple(turns[opens:]), has_roles=bot is not None)
