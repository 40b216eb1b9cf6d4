"""A blind comparison of two models: shuffled pairs go out, and judges' answers are tallied."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from corpus_tools.errors import InputError
from corpus_tools.lines import read_fields, write_json_lines
from subtext_models.text import read_text

SHEET, KEY = "pairs.txt", "key.jsonl"
INSTRUCTIONS = """\
For each conversation, decide which reply you would rather get from a chat bot.
Answer in a file of your own, one line for each number: `1 A`, `2 B` or `3 tie`.
"""
ANSWER = re.compile(r"(\d+)\W*(a|b|tie)\W*", re.IGNORECASE)
# Vinyals and Le count a verdict when three judges of four agree.
AGREEMENT = 2 / 3


def write_pairs(replies: Path, models: Sequence[str], out: Path, seed: int) -> int:
    rows = read_fields(replies, "turns", "replies")
    available = list(rows[0]["replies"]) if rows else []
    names = list(models or available)
    if len(set(names)) != 2 or not set(names) <= set(available):
        raise InputError(f"name two of these with --model: {', '.join(available)}")
    if (out / KEY).exists() or (out / SHEET).exists():
        raise InputError(f"{out} already holds a comparison, whose answers need its key")
    rng = random.Random(seed)
    rng.shuffle(rows)
    # Each model stands first equally often, since judges favour a position.
    orders = [names[:: 1 if index % 2 else -1] for index in range(len(rows))]
    rng.shuffle(orders)
    sheet = [INSTRUCTIONS]
    for number, (row, order) in enumerate(zip(rows, orders, strict=True), 1):
        shown = [(">", turn) for turn in row["turns"]]
        shown += zip(("A:", "B:"), (row["replies"][name] for name in order), strict=True)
        lines = [f"{label} {' '.join(text.split())}\n" for label, text in shown]
        sheet.append(f"{number}.\n{''.join(lines)}")
    out.mkdir(parents=True, exist_ok=True)
    (out / SHEET).write_text("\n".join(sheet), encoding="utf-8")
    write_json_lines(out / KEY, ({"a": a, "b": b} for a, b in orders))
    return len(rows)


def tally(folder: Path, answer_files: Sequence[Path]) -> dict[str, object]:
    key = read_fields(folder / KEY, "a", "b")
    answers = [_read_answers(path, len(key)) for path in answer_files]
    verdicts: Counter[str] = Counter()
    wins = dict.fromkeys(sorted(key[0].values()), 0)
    for number, sides in enumerate(key, 1):
        ((choice, votes),) = Counter(judge[number] for judge in answers).most_common(1)
        if votes < AGREEMENT * len(answers):
            verdicts["disagreements"] += 1
        elif choice == "tie":
            verdicts["ties"] += 1
        else:
            wins[sides[choice]] += 1
    return {"wins": wins, **{name: verdicts[name] for name in ("ties", "disagreements")}}


def _read_answers(path: Path, count: int) -> dict[int, str]:
    answers: dict[int, str] = {}
    for line_number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if not line:
            continue
        match = ANSWER.fullmatch(line)
        if not match or not 1 <= int(match[1]) <= count or int(match[1]) in answers:
            raise InputError(
                f"{path}, line {line_number}: expected a new number up to {count}, then A, B or tie"
            )
        answers[int(match[1])] = match[2].lower()
    if missing := set(range(1, count + 1)) - answers.keys():
        raise InputError(f"{path} has no answer for pair {min(missing)}")
    return answers
