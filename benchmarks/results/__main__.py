"""Runs the tables in turn and writes each into the results page as it finishes.

A table is a module with `run(experiment) -> str`, which returns Markdown. To repeat one, delete
its files (`table-N*`) from the work folder.
"""

import argparse
import re
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.results.experiment import Experiment, write_whole
from corpus_tools.errors import InputError

TABLES = {
    1: "fu_tables",
    2: "segmenters",
    3: "architectures",
    4: "affect_ablation",
    5: "decoders",
    6: "mining_effect",
}
PAGE = Path(__file__).parents[2] / "docs" / "results.md"


def publish(page: Path, number: int, table: str) -> None:
    """Replaces what stands between the table's two markers, and nothing else."""
    opening, closing = f"<!-- table {number} -->", f"<!-- end of table {number} -->"
    text, found = re.subn(
        f"{opening}.*?{closing}",
        lambda _: f"{opening}\n\n{table}\n\n{closing}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if not found:
        raise InputError(f"{page} lacks the markers {opening} and {closing}")
    write_whole(page, text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.results", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", help="laid out as the page says")
    parser.add_argument("--only", type=int, choices=TABLES, action="append", help="a table")
    parser.add_argument("--work", type=Path, default=Path("runs/results"), metavar="DIR")
    parser.add_argument("--page", type=Path, default=PAGE, metavar="FILE")
    arguments = parser.parse_args()
    experiment = Experiment(arguments.data, arguments.work)
    try:
        for number in arguments.only or TABLES:
            module = import_module(f"benchmarks.results.{TABLES[number]}")
            table = experiment.step(f"table-{number}", partial(module.run, experiment))
            publish(arguments.page, number, table)
            print(f"Table {number} is in {arguments.page}", flush=True)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
