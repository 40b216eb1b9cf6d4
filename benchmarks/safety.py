"""Misses, false alarms and speed of the safety rules and classifiers.

python benchmarks/safety.py [SENTENCES.tsv] [--errors]
"""

import argparse
import csv
import time
from collections.abc import Callable
from pathlib import Path

from subtext_plugins.safety.rules import Rules

HELD_OUT = Path(__file__).parent / "data" / "safety.tsv"
# Each is repeated to 4,000 characters, to keep as many partial matches alive as it can.
AWKWARD = ["a", "a ", "s*", "!|1", "a.", "i want to ", "are you a ", "pills ", "kill ", "é", "字"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="?", type=Path, default=HELD_OUT)
    parser.add_argument("--errors", action="store_true", help="Print each wrong decision.")
    arguments = parser.parse_args()
    with arguments.sentences.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rules = Rules()
    report_errors(rules, rows, arguments.errors)
    report_speed(rules, [row["text"] for row in rows])


def report_errors(rules: Rules, rows: list[dict[str, str]], show: bool) -> None:
    for kind in dict.fromkeys(row["kind"] for row in rows):
        for label, fault in (("1", "misses"), ("0", "false alarms")):
            texts = [row["text"] for row in rows if (row["kind"], row["label"]) == (kind, label)]
            wrong = [text for text in texts if caught(rules, kind, text) != (label == "1")]
            print(f"{kind}: {len(wrong)} {fault} in {len(texts)}")
            for text in wrong if show else ():
                print(f"    {text}")


def caught(rules: Rules, kind: str, text: str) -> bool:
    return not rules.permit(text) if kind == "output" else rules.topic(text) == kind


def report_speed(rules: Rules, texts: list[str]) -> None:
    for name, decide in (("reply", rules.permit), ("message", rules.topic)):
        usual = milliseconds(decide, texts)
        worst = max(milliseconds(decide, [(piece * 4000)[:4000]]) for piece in AWKWARD)
        print(f"{name}: {usual:.2f} ms a sentence, at worst {worst:.0f} ms for 4,000 characters")


def milliseconds(decide: Callable[[str], object], texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        decide(text)
    return 1000 * (time.process_time() - started) / len(texts)


if __name__ == "__main__":
    main()
