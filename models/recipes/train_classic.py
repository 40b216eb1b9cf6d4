"""The whole recipe of the `classic` model. Run it again to resume.

python models/recipes/train_classic.py CORPUS CHAT_DIR RUN_DIR

It learns to talk from the mined dialogues, then from their less commonplace replies and the chat
sets, and then takes the bot's voice from Subtext's own dialogues. The bundle that the package
ships is left in RUN_DIR/bundle.
"""

from itertools import pairwise
from pathlib import Path

import typer
from select_dialogues import chat_pairs, mined_runs, take_words, without_the_commonplace, write

from corpus_tools.dialogues import read_dialogues
from corpus_tools.training import run
from corpus_tools.training.options import Options

HERE = Path(__file__).parent
VOICE = [HERE / "default" / "dialogues", HERE / "default" / "polish"]
LENGTHS = range(1, 26)
CHAT_WORDS = {
    "self-dialogue": 1_500_000,
    "topical-chat": 250_000,
    "synthetic-persona-chat": 750_000,
}


def learn_from_films(corpus: Path, out: Path) -> None:
    films = write(out / "opensubtitles.jsonl", mined_runs(corpus, LENGTHS, confidence=0.4))
    options = Options.resolve(architecture="seq2seq", tokens=4_000_000, dropout=0.1, word2vec=True)
    run.train([films, VOICE[0]], out / "films", options)


def choose_varied_pairs(chat: Path, out: Path) -> None:
    films = read_dialogues(out / "opensubtitles.jsonl")
    pairs = [pair for dialogue in films for pair in pairwise(dialogue.turns)]
    for name, budget in CHAT_WORDS.items():
        pairs += take_words(chat_pairs(chat / f"{name}.jsonl", LENGTHS), budget)
    write(out / "varied.jsonl", without_the_commonplace(pairs))


def learn_variety(out: Path) -> None:
    options = Options.resolve(base=str(out / "films"), epochs=1, learning_rate=2e-3, dropout=0.1)
    run.train([out / "varied.jsonl", *VOICE], out / "varied", options)


def take_the_voice(out: Path) -> None:
    options = Options.resolve(
        base=str(out / "varied"),
        card=HERE / "classic" / "card.md",
        epochs=2,
        learning_rate=1e-3,
        dropout=0.2,
        batch=48,
    )
    run.train(VOICE, out / "voice", options)
    run.export(out / "voice", out / "bundle")


def main(corpus: Path, chat: Path, out: Path) -> None:
    learn_from_films(corpus, out)
    choose_varied_pairs(chat, out)
    learn_variety(out)
    take_the_voice(out)


if __name__ == "__main__":
    typer.run(main)
