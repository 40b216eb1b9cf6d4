"""Reads dialogues to train or evaluate on: built corpora, JSONL and `Name: line` transcripts."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any

from corpus_tools.build.report import CORPUS, read_report
from corpus_tools.errors import InputError
from corpus_tools.lines import Lines, parse_json, read_lines
from corpus_tools.subtitles.reading import FORMATS

SUFFIXES = (".jsonl", ".txt")
RECORDS = '{"turns": [{"text": ...}]} or {"messages": [{"role": ..., "content": ...}]}'
BOT_NAMES = ("assistant", "bot", "agent", "support", "helpdesk", "ai")
USER_NAMES = {"user", "customer", "client", "human", "me"}
# Where two names have this share of the labelled lines, `Error: 0x80` is no third speaker.
TWO_SPEAKERS = 0.9
USUAL = 0.2  # the share of labelled lines from which a gap before them counts as mere spacing
LINE = re.compile(r"([^\W\d][^:\n]{0,30}?)\s*:(?!//)\s*(.*)")


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Alternating turns. A speaker's consecutive lines are one turn, joined by line breaks."""

    turns: tuple[str, ...]
    has_roles: bool = False  # The odd turns are the bot's, and only those are replies.

    def replies(self) -> range:
        return range(1, len(self.turns), 2 if self.has_roles else 1)


def read_dialogues(
    path: Path, speaker: str | None = None, split: str = "train", most: float = math.inf
) -> list[Dialogue]:
    """Every dialogue of two turns or more in a file, a folder, or one split of a built corpus.

    A built corpus with more than `most` is thinned evenly as it is read.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist")
    files = list(_files(path, split, most))
    if not (files or is_corpus(path)) or path.suffix.lower() in (*FORMATS, ".zip"):
        raise InputError(
            f"{path} holds no dialogues in JSONL or a .txt transcript. "
            "For subtitles, run `corpus-tools build` first"
        )
    found = (dialogue for file, every in files for dialogue in _read_file(file, speaker, every))
    dialogues = [dialogue for dialogue in found if len(dialogue.turns) >= 2]
    if speaker and not dialogues:
        raise InputError(f"nobody called {speaker} answers anyone in {path}")
    return dialogues


def is_corpus(path: Path) -> bool:
    return (path / "train").is_dir()


def _files(path: Path, split: str, most: float, every: int = 1) -> Iterator[tuple[Path, int]]:
    """Each file to read, and of how many of its lines to take one."""
    if not path.is_dir():
        yield path, every
        return
    if is_corpus(path):
        if (path / "report.json").exists():
            size = read_report(path, CORPUS).get("splits", {}).get(split, {}).get("dialogues", 0)
            every = max(1, math.ceil(size / most))
        path = path / split
    for inner in sorted(path.glob("[!.]*")):
        if (inner.is_dir() and not inner.is_symlink()) or inner.suffix.lower() in SUFFIXES:
            yield from _files(inner, split, most, every)


Spoken = list[tuple[str | None, str]]  # who, if known, and what they said


def _read_file(path: Path, speaker: str | None, every: int) -> Iterator[Dialogue]:
    lines = dict(islice(read_lines(path).items(), 0, None, every))
    if path.suffix.lower() == ".jsonl" or next(iter(lines.values()), "").startswith("{"):
        spoken = list(parse_json(path, lines, _from_record, RECORDS))
    else:
        plain = {number: " ".join(line.split()) for number, line in lines.items()}
        spoken = list(_transcript(path, plain, speaker))
    bot = _find_bot(spoken, speaker)
    return (_to_dialogue(one, bot) for one in spoken)


def _from_record(record: Any) -> Spoken:
    if "turns" in record:
        return [(None, turn["text"].strip()) for turn in record["turns"]]
    roles = [(message["role"].lower(), message.get("content")) for message in record["messages"]]
    return [(role, _content(said)) for role, said in roles if role in ("user", "assistant")]


def _content(content: Any) -> str:
    if isinstance(content, list):
        content = " ".join(part.get("text", "") for part in content)
    return " ".join((content or "").split())


def _transcript(path: Path, lines: Lines, speaker: str | None) -> Iterator[Spoken]:
    labels = {number: match for number, line in lines.items() if (match := LINE.fullmatch(line))}
    speakers = _regulars(match[1].casefold() for match in labels.values())
    speakers |= {speaker.casefold()} if speaker else set(BOT_NAMES)
    gaps = {after: after - before for before, after in pairwise(lines)}
    # Dialogues end at a wider gap than the usual one, so double spacing changes nothing.
    spacings = Counter(gap for number, gap in gaps.items() if number in labels)
    usual = min((gap for gap, n in spacings.items() if n >= USUAL * spacings.total()), default=1)
    spoken: Spoken = []
    for number, line in lines.items():
        match = labels.get(number)
        if not line.strip("-=*_ ") or (match and gaps.get(number, 0) > usual):
            yield spoken
            spoken = []
        if match and (not spoken or match[1].casefold() in {*speakers, spoken[0][0]}):
            spoken.append((match[1].casefold(), match[2]))
        elif spoken:
            spoken[-1] = spoken[-1][0], f"{spoken[-1][1]} {line}".strip()
        elif line.strip("-=*_ "):
            raise InputError(f"{path}, line {number}: a dialogue must start with `Name: line`")
    yield spoken


def _regulars(labels: Iterable[str]) -> set[str]:
    counts = Counter(labels)
    main = dict(counts.most_common(2))
    return set(main if sum(main.values()) >= TWO_SPEAKERS * counts.total() else counts)


def _find_bot(spoken: list[Spoken], speaker: str | None) -> str | None:
    """The named speaker; else one called a bot; else the one of two who usually answers."""
    labels = [name for lines in spoken for name, _ in lines if name]
    names = _regulars(labels)
    if speaker and names:
        return speaker.casefold()
    if called := [name for name in BOT_NAMES if name in labels]:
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
