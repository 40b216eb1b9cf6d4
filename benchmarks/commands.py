"""Times each `corpus-tools` command as a process of its own, on a small input and a large one.

python -m benchmarks.commands DATA_DIR

DATA_DIR is laid out as docs/results.md says, with `affect/warriner.csv` and a few hundred films
in `srt/`.
Training runs take one step, so their rows show what comes before and after the learning.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.mining import run
from corpus_tools.dialogues import read_dialogues
from corpus_tools.lines import write_json_lines

# In each line, {in} is a folder of that size's inputs. Later commands read what earlier ones wrote.
COMMANDS = {
    "build": "build {in}/srt --out {in}/corpus",
    "extract": "extract {in}/srt --out {in}/sentences",
    "segment": "segment {in}/sentences --out {in}/segmented",
    "embed": "embed {in}/sentences --out {in}/vectors.safetensors",
    "segment --segmenter texttiling": "segment {in}/sentences --out {in}/tiled "
    "--segmenter texttiling --embeddings {in}/vectors.safetensors",
    "boundaries split": "boundaries split {in}/turns.txt",
    "boundaries plot": "boundaries plot {labelled} --out {in}/plot.png --turns 8 "
    "--embeddings {in}/vectors.safetensors",
    "evaluate segmentation": "evaluate segmentation {labelled} "
    "--embeddings {in}/vectors.safetensors",
    "evaluate exchanges": "evaluate exchanges {in}/scripted",
    "train": "train {in}/corpus --out {in}/tuned --tokens 1",
    "export": "export {in}/tuned --out {in}/bundle",
    "train --arch seq2seq": "train {in}/corpus --out {in}/small --arch seq2seq --tokens 1",
    "evaluate replies --model classic": "evaluate replies {in}/corpus/train --limit {limit} "
    "--model classic",
    "tune --model classic": "tune {in}/corpus/train --limit {limit} --model classic",
    "evaluate pairs": "evaluate pairs {in}/replies.jsonl --out {in}/blind",
    "evaluate tally": "evaluate tally {in}/blind {in}/judge.txt",
    "lexicon show": "lexicon show {ratings}",
    "lexicon build": "lexicon build --out {in}/lexicon.tsv {ratings}",
    "lexicon compare": "lexicon compare {data}/affect/warriner.csv {ratings}",
}
SIZES = {"small": (5, 1, 20), "large": (1000, 1000, 200)}  # most films, scripted titles and cases


def gather(data: Path, folder: Path, films: int, titles: int, cases: int) -> None:
    (folder / "srt").mkdir(parents=True)
    for number, path in enumerate(sorted((data / "srt").rglob("*.srt"))[:films]):
        shutil.copy(path, folder / "srt" / f"{number} {path.name}")
    for part in ("scripts", "subtitles"):
        (folder / "scripted" / part).mkdir(parents=True)
        for path in sorted((data / "exchanges" / "dev" / part).iterdir())[:titles]:
            shutil.copy(path, folder / "scripted" / part)
    chats = read_dialogues(data / "chat" / "dailydialog-validation.jsonl")
    turns = [turn for chat in chats[: cases * cases // 40] for turn in chat.turns]
    (folder / "turns.txt").write_text("\n".join(turns), encoding="utf-8")
    rows = [{"turns": [turn], "replies": {"a": "Yes.", "b": "No."}} for turn in turns]
    write_json_lines(folder / "replies.jsonl", rows)
    (folder / "judge.txt").write_text("".join(f"{n + 1} A\n" for n in range(len(rows))))


def main(
    data: Path, only: Annotated[list[str] | None, typer.Option(help="A row to time.")] = None
) -> None:
    choices = {
        "small": {"labelled": data / "topics" / "tiage.json", "ratings": ""},
        "large": {"labelled": data / "cornell", "ratings": f"--lexicon {data}/affect/warriner.csv"},
    }
    print("| Command | Small | Large | Peak memory, large |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for size, limits in SIZES.items():
            gather(data, Path(scratch, size), *limits)
            choices[size] |= {"in": Path(scratch, size), "limit": limits[-1], "data": data}
        for name in only or COMMANDS:
            small, large = (
                run("corpus-tools", *COMMANDS[name].format_map(choices[size]).split())
                for size in SIZES
            )
            cells = f"{small.seconds:.1f} s | {large.seconds:.1f} s | {large.megabytes:.0f} MB"
            print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
