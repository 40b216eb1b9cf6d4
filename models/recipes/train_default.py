"""The whole recipe of the `default` model. Run it again to resume.

python models/recipes/train_default.py CORPUS CHAT_DIR RUN_DIR

CORPUS is the output of `corpus-tools build`. CHAT_DIR holds the three chat sets as JSONL.
The adapter that the package ships is left in RUN_DIR/adapter.
"""

import random
from pathlib import Path

import typer
from select_dialogues import appeal, chat_openings, mined_runs, take_words, write

from corpus_tools.evaluation.wording import is_stock
from corpus_tools.training import run
from corpus_tools.training.options import Options

HERE = Path(__file__).parent / "default"
BASE = "HuggingFaceTB/SmolLM2-135M"
# Sized so that films are just over a quarter of the tokens.
FILM_WORDS = 340_000
CHAT_WORDS = {"self-dialogue": 18_000, "topical-chat": 8000, "synthetic-persona-chat": 6000}


def main(corpus: Path, chat: Path, out: Path) -> None:
    # Film characters plead ignorance so often that the habit would carry over into the voice.
    mined = (t for t in mined_runs(corpus, range(4, 21), 0.85) if not any(map(is_stock, t)))
    films = take_words(sorted(mined, key=appeal, reverse=True), FILM_WORDS)
    random.Random(0).shuffle(films)
    background = [write(out / "data" / "opensubtitles.jsonl", films)]
    for name, budget in CHAT_WORDS.items():
        chosen = take_words(chat_openings(chat / f"{name}.jsonl", range(2, 25)), budget)
        background.append(write(out / "data" / f"{name}.jsonl", chosen))
    # The shipped weights came from two processes under torchrun, each with half of this batch.
    options = Options.resolve(
        base=BASE, background=background, card=HERE / "card.md", epochs=2, batch=8
    )
    voice = [HERE / name for name in ("dialogues", "polish", "breadth", "plain")]
    run.train(voice, out / "model", options)
    run.export(out / "model", out / "adapter", adapter_only=True)


if __name__ == "__main__":
    typer.run(main)
