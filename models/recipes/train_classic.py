"""The whole recipe of the `classic` model. Run it again to resume.

python models/recipes/train_classic.py CORPUS RUN_DIR

It learns to talk from the mined dialogues, then takes the bot's voice from Subtext's own.
The bundle that the package ships is left in RUN_DIR/bundle.
"""

from pathlib import Path

import typer
from select_dialogues import mined_runs, write

from corpus_tools.training import run
from corpus_tools.training.options import Options

HERE = Path(__file__).parent
VOICE = HERE / "default" / "dialogues"
TOKENS = 4_000_000


def main(corpus: Path, out: Path, tokens: int = TOKENS) -> None:
    films = write(out / "opensubtitles.jsonl", mined_runs(corpus, range(1, 26), confidence=0.4))
    shared = {"architecture": "seq2seq", "card": HERE / "classic" / "card.md"}
    first = Options.resolve(None, **shared, tokens=tokens, dropout=0.1, word2vec=True)
    run.train([films, VOICE], out / "films", first)
    second = Options.resolve(
        None, **shared, base=str(out / "films"), epochs=2, learning_rate=1e-3, dropout=0.2, batch=48
    )
    run.train([VOICE, VOICE.with_name("polish")], out / "voice", second)
    run.export(out / "voice", out / "bundle")


if __name__ == "__main__":
    typer.run(main)
