"""The quality of a model's replies, through its int8 bundle. Finished parts are kept in --work.

python -m benchmarks.reply_quality FU_PREDICTIONS.csv WARRINER.csv

It prints what can be counted. What needs a judge it writes to the work folder: `rivals/` for
`corpus-tools evaluate pairs`, and `news.jsonl`.
"""

import csv
import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import typer

from benchmarks.results.experiment import Experiment, figure, markdown_table
from corpus_tools.evaluation.cases import Case, read_prompts
from corpus_tools.evaluation.replies import answer, chosen, tracked, write_side_by_side
from corpus_tools.evaluation.wording import measure_replies
from corpus_tools.lexicon import load_lexicon
from corpus_tools.lines import write_json_lines
from subtext_models import catalog
from subtext_models.bundle import MANIFEST, checksum
from subtext_models.lexicon import WORD, Lexicon
from subtext_plugins.respond.responder import Responder
from subtext_plugins.respond.settings import Decoding

DATA = Path(__file__).parent / "data"
STAGES = {"beam": "Beam alone", "bidi": "With MMI", "affect": "With MMI and affect (shipped)"}
RIVALS = ("HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct")
VOICE = (
    "You are a chat bot in a community chat. You are warm, brief and a little witty. Reply in one "
    "or two short sentences. You know that you are a bot, invent no body or past, promise nothing "
    "and do not flirt."
)
SHIPPED = Decoding(seed=0)


def detokenise(text: str) -> str:
    return re.sub(r" (n't|'(?:s|m|d|re|ve|ll)\b|[,.!?%])|(?<=\b(?:gon|wan)) (na)\b", r"\1\2", text)


def read_fu(path: Path) -> list[Case]:
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [Case((detokenise(row["Input"]),), detokenise(row["Target"])) for row in rows]


def by_stage(responder: Responder, cases: Sequence[Case]) -> dict[str, list[str]]:
    """One search for each case, ranked in three ways."""
    replies: dict[str, list[str]] = {stage: [] for stage in STAGES}
    for case in tracked(cases, "Replying"):
        candidates = responder.candidates(case.turns, SHIPPED)
        for stage, texts in replies.items():
            decoding = SHIPPED.model_copy(update={"decoding": stage})
            texts.append(chosen(responder.rank(case.turns, candidates, decoding)))
    return replies


def rival_replies(name: str, cases: Sequence[Case]) -> list[str]:
    """With the rival's own chat template and the sampling that its model card recommends."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    system = {"role": "system", "content": VOICE}
    chats = [[system, {"role": "user", "content": case.turns[-1]}] for case in cases]
    torch.manual_seed(0)
    replies = []
    for start in range(0, len(chats), 25):
        inputs = tokenizer.apply_chat_template(
            chats[start : start + 25], add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        ids = model.generate(
            **inputs, max_new_tokens=64, do_sample=True, temperature=0.2, top_p=0.9
        )
        replies += tokenizer.batch_decode(
            ids[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
    # A rival that hits the limit loses only its unfinished sentence.
    return [re.sub(r"(?<=[.!?])\s[^.!?]*$", "", reply.strip()) for reply in replies]


def cohens_d(first: Sequence[str], second: Sequence[str], ratings: Lexicon) -> float:
    def valences(replies: Sequence[str]) -> list[float]:
        rated = [
            [r[0] for w in WORD.findall(reply) if (r := ratings.rating(w))] for reply in replies
        ]
        return [np.mean(words) for words in rated if words]

    a, b = valences(first), valences(second)
    return float((np.mean(a) - np.mean(b)) / np.sqrt((np.var(a, ddof=1) + np.var(b, ddof=1)) / 2))


def divergence(name: str, exchanges: Sequence[tuple[str, str]]) -> float:
    """Mean KL(float32 || int8) at each place in a reply, over the tokens that are served."""
    import torch

    from benchmarks.float_model import float_network
    from corpus_tools.training import packing

    network, model = float_network(catalog.prepare(name)), catalog.load(name)
    divergences = []
    for exchange in exchanges:
        turns = [model.prompter.encode(turn) for turn in exchange]
        row = packing.Row("voice", [packing.Lesson(model.prompter.passage("voice", turns), [1])])
        rows = packing.collate(model.prompter, [row], torch.device("cpu")).inputs
        columns = torch.cat([network.shortlist, rows.ids.flatten()]).unique()
        steps = [model.start(exchange[:1])]
        for token in turns[1].ids:
            steps.append(model.step(steps[-1], np.array([0]), np.array([token])))
        _, theirs, ours = np.intersect1d(columns, steps[0].tokens, return_indices=True)
        exact = network(rows).logits[:, theirs].log_softmax(-1)
        served = torch.from_numpy(np.concatenate([s.log_probs for s in steps]))[
            :, ours
        ].log_softmax(-1)
        divergences += (exact.exp() * (exact - served)).sum(1).tolist()
    return float(np.mean(divergences))


def main(
    fu: Path, warriner: Path, model: str = "default", work: Path = Path("runs/quality")
) -> None:
    work /= checksum(catalog.locate(model).folder / MANIFEST)[:8]
    print(f"Working in {work}")
    step, responder = Experiment(DATA, work).step, Responder(catalog.load(model))
    ratings, prompts, inputs = (
        load_lexicon(warriner),
        read_prompts(DATA / "prompts.txt"),
        read_fu(fu),
    )
    replies = {"subtext": step("prompts", partial(answer, responder, prompts, SHIPPED))}
    for name in RIVALS:
        replies[name] = step(name.split("/")[1], partial(rival_replies, name, prompts))
    measures = {name: measure_replies(texts, [], ratings) for name, texts in replies.items()}
    write_side_by_side(work / "rivals", prompts, replies, measures)

    lines = (DATA / "news.tsv").read_text(encoding="utf-8").splitlines()[1:]
    news = [Case((line.split("\t")[1],)) for line in lines]
    answers = zip(news, step("news", partial(answer, responder, news, SHIPPED)), strict=True)
    write_json_lines(work / "news.jsonl", ({"message": c.turns[0], "reply": r} for c, r in answers))

    references = [case.reference for case in inputs]
    staged = step("fu", partial(by_stage, responder, inputs))
    columns = {STAGES[stage]: texts for stage, texts in staged.items()} | {"People": references}
    measures = {
        name: measure_replies(texts, references, ratings) for name, texts in columns.items()
    }
    rows = [[key, *(figure(m[key]) for m in measures.values())] for key in measures["People"]]
    print(markdown_table(["On Fu's inputs", *measures], rows))

    def in_mood(mood: str) -> list[str]:
        return step(mood, partial(answer, responder, prompts[::2], Decoding(seed=0, mood=mood)))

    exchanges = [(c.turns[0], r) for c, r in zip(prompts, replies["subtext"], strict=True)][::3]
    figures = {
        "cheerful over gloomy, Cohen's d": cohens_d(
            in_mood("cheerful"), in_mood("gloomy"), ratings
        ),
        "KL divergence": step("divergence", partial(divergence, model, exchanges)),
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    typer.run(main)
