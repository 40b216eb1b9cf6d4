"""The whole recipe of the `default` model. Run it again to resume.

python models/recipes/train_default.py CORPUS CHAT_DIR RUN_DIR

CORPUS is the output of `corpus-tools build`. CHAT_DIR holds the three chat sets as JSONL.
The adapter that the package ships is left in RUN_DIR/adapter.
"""

import random
from itertools import cycle
from pathlib import Path

import typer
from select_dialogues import appeal, chat_openings, mined_runs, take_words, write

from corpus_tools.dialogues import read_dialogues
from corpus_tools.training import run
from corpus_tools.training.options import Options

HERE = Path(__file__).parent / "default"
BASE = "HuggingFaceTB/SmolLM2-135M"
TOKENS = 540_000  # the second pass is cut short
# Sized so that films are just over a quarter of the tokens of two passes over the bot's own voice.
FILM_WORDS = 94_000
REPLAY_WORDS, POLISH_FILM_WORDS = 8000, 7500
CHAT_WORDS = {"self-dialogue": 9000, "topical-chat": 4000, "synthetic-persona-chat": 3000}


def main(corpus: Path, chat: Path, out: Path) -> None:
    films = sorted(mined_runs(corpus, range(4, 21), confidence=0.85), key=appeal, reverse=True)
    films = take_words(films, FILM_WORDS)
    random.Random(0).shuffle(films)
    background = [write(out / "data" / "opensubtitles.jsonl", films)]
    for name, budget in CHAT_WORDS.items():
        chosen = take_words(chat_openings(chat / f"{name}.jsonl", range(2, 25)), budget)
        background.append(write(out / "data" / f"{name}.jsonl", chosen))
    first = Options.resolve(base=BASE, background=background, epochs=2, tokens=TOKENS)
    run.train([HERE / "dialogues"], out / "model", first)
    polish(out)


def polish(out: Path) -> None:
    """A short last stage on what new users say most, among enough of the rest not to forget it."""
    voice = [dialogue.turns for dialogue in read_dialogues(HERE / "dialogues")]
    random.Random(0).shuffle(voice)
    replay = out / "data" / "replay.txt"
    lines = (zip(cycle(("User", "Bot")), turns) for turns in take_words(voice, REPLAY_WORDS))
    replay.write_text("\n".join("".join(f"{n}: {t}\n" for n, t in one) for one in lines), "utf-8")
    films = [one.turns for one in read_dialogues(out / "data" / "opensubtitles.jsonl")]
    background = [write(out / "data" / "films.jsonl", take_words(films[::-1], POLISH_FILM_WORDS))]
    options = Options.resolve(
        base=str(out / "model"),
        background=background,
        card=HERE / "card.md",
        epochs=1,
        learning_rate=6e-4,
    )
    run.train([HERE / "polish", replay], out / "polished", options)
    run.export(out / "polished", out / "adapter", adapter_only=True)


if __name__ == "__main__":
    typer.run(main)
