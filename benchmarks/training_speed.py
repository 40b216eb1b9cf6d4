"""Fine-tuning tokens a second, beside a plain transformers and PEFT loop on the same dialogues.

Both train rank-16 updates of every projection and learn only the bot's turns. Padding and
prefixes count for neither. Each side's first step is not timed.
"""

import random
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import peft
import torch
import typer
from transformers import AutoModelForCausalLM

from corpus_tools.dialogues import Dialogue, read_dialogues
from corpus_tools.training.data import Data
from corpus_tools.training.loop import Trainer
from corpus_tools.training.options import Options
from corpus_tools.training.team import Team
from corpus_tools.training.transformer import TransformerFamily

DIALOGUES = Path(__file__).parents[1] / "models" / "recipes" / "default" / "dialogues"
BASE = "HuggingFaceTB/SmolLM2-135M"
PLAIN_BATCH = 12  # dialogues, which is about as many tokens as one of our steps
TEAM = Team(torch.device("cpu"))


def rate(steps: Sequence[Callable[[], int]]) -> float:
    steps[0]()
    started = time.perf_counter()
    return sum(step() for step in steps[1:]) / (time.perf_counter() - started)


def plain_loop(family: TransformerFamily, dialogues: list[Dialogue]) -> list[Callable[[], int]]:
    model = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)
    model = peft.get_peft_model(model, peft.LoraConfig(r=16, target_modules="all-linear")).train()
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 1e-3)
    prompter, pad = family.prompter, partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)

    def step(batch: list[Dialogue]) -> int:
        passages = [prompter.passage("voice", [prompter.encode(t) for t in d.turns]) for d in batch]
        ids = pad([torch.from_numpy(passage.ids) for passage in passages])
        turn = pad([torch.from_numpy(passage.turn) for passage in passages], padding_value=-2)
        labels = ids.where((turn > 0) & (turn % 2 == 1), -100)
        with TEAM.mixed_precision():
            model(input_ids=ids, attention_mask=turn != -2, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return sum(map(len, passages))

    starts = range(0, len(dialogues), PLAIN_BATCH)
    return [partial(step, dialogues[start : start + PLAIN_BATCH]) for start in starts]


def main(dialogues: int = 72) -> None:
    sample = random.Random(0).sample(read_dialogues(DIALOGUES), dialogues)
    data, options = Data(sample, sample[:4], []), Options.resolve(base=BASE, backward="off")
    with tempfile.TemporaryDirectory() as scratch:
        TransformerFamily.prepare(Path(scratch), options, data)
        family = TransformerFamily(Path(scratch), options)
    trainer = Trainer(family, options, data, TEAM)
    trainer.validate()
    ours = rate([partial(trainer.learn, b) for b in family.plan_epoch(data, 0)])
    plain = rate(plain_loop(family, sample))
    print(f"Subtext {ours:.0f} tokens/s, transformers + PEFT {plain:.0f}: {ours / plain:.1f} times")


if __name__ == "__main__":
    typer.run(main)
