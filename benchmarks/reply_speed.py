"""A whole reply, beside CTranslate2 and transformers, on the same weights and the same work.

The work: read the context, run 32 beams to replies of 14 tokens and an end, then score
p(message | reply) for all 32. Engines take turns on each conversation; a figure is the median.
"""

import copy
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import ctranslate2
import numpy as np
import onnxruntime
import torch
import typer
from ctranslate2.converters.transformers import LlamaLoader
from joblib import cpu_count

from benchmarks.float_model import merged_model
from subtext_models import catalog
from subtext_models.hardware import Hardware
from subtext_models.pages import use_huge_pages
from subtext_models.transformer.runtime import NOTHING, TransformerModel
from subtext_plugins.respond.responder import Responder
from subtext_plugins.respond.search import Search, beam_search
from subtext_plugins.respond.settings import Decoding

BEAMS, LENGTH = 32, 14
CONVERSATIONS = {
    "short": [
        ["My sister is visiting next weekend."],
        ["anyone else hate mondays"],
        ["The boiler broke again and it's freezing."],
    ],
    "long": [
        [
            "I have been trying to learn the cello for about a year now, mostly from videos.",
            "A year on the cello is real dedication. What are you playing?",
            "Some slow pieces, badly. My neighbour says it sounds like a door in a ghost film.",
            "That is harsh, but ghost films need music too.",
            "Anyway my teacher wants me to play at the spring concert and I am terrified.",
        ],
        [
            "so we finally moved into the new flat and half the boxes went to the wrong address",
            "What a start to the move. Did you get them back?",
            "most of them, but the one with all the kitchen stuff is still missing somewhere",
            "No pans means takeaway is officially allowed.",
            "yeah we have had pizza four nights running and i never want to see one again",
        ],
    ],
}
Engine = Callable[[Sequence[str]], object]


class Prompts:
    """Our own prompts as plain token ids, renumbered for a peer that knows only `tokens`."""

    def __init__(self, model: TransformerModel, tokens: np.ndarray) -> None:
        self.model, self.prompter = model, model.prompter
        self.number = {token: index for index, token in enumerate(tokens.tolist())}

    def _renumber(self, *parts: np.ndarray) -> list[int]:
        return [self.number[token] for token in np.concatenate(parts).tolist()]

    def forward(self, turns: Sequence[str]) -> list[int]:
        passage = self.prompter.passage("voice", [*self.model.context(turns), NOTHING])
        return self._renumber(self.prompter.prefix("voice"), passage.ids[:-1])

    def backward(self, message: str, replies: list[list[int]]) -> tuple[list[list[int]], int]:
        """The sequences, and how many of their last tokens are scored."""
        prefix, reply_label, message_label = self.prompter.frames["backward"]
        source, end = self.prompter.encode(message).ids, np.array([self.model.end])
        before = self._renumber(prefix, reply_label)
        after = self._renumber(end, message_label, source, end)
        return [[*before, *reply[:LENGTH], *after] for reply in replies], len(source) + 1


def subtext(model: TransformerModel) -> Engine:
    def reply(turns: Sequence[str]) -> object:
        found = beam_search(model, turns, Search(BEAMS, longest=LENGTH, shortest=LENGTH))
        assert len(found) == BEAMS
        return model.score_backward(turns[-1], [model.vocabulary.decode(h.tokens) for h in found])

    return reply


def transformers(network: torch.nn.Module, prompts: Prompts) -> Engine:
    @torch.inference_mode()
    def reply(turns: Sequence[str]) -> object:
        ids = torch.tensor([prompts.forward(turns)])
        lengths = {"min_new_tokens": LENGTH + 1, "max_new_tokens": LENGTH + 1, "pad_token_id": 0}
        found = network.generate(ids, num_beams=BEAMS, num_return_sequences=BEAMS, **lengths)
        sequences, count = prompts.backward(turns[-1], found[:, ids.shape[1] :].tolist())
        pairs = torch.tensor(sequences)
        logits = network(pairs[:, :-1], logits_to_keep=count, use_cache=False).logits
        return logits.log_softmax(-1).gather(2, pairs[:, -count:, None]).sum(1)

    return reply


def ctranslate(folder: Path, prompts: Prompts, threads: int) -> Engine:
    generator = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=threads)

    def reply(turns: Sequence[str]) -> object:
        (found,) = generator.generate_batch(
            [list(map(str, prompts.forward(turns)))],
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            min_length=LENGTH + 1,
            max_length=LENGTH + 1,
            include_prompt_in_result=False,
        )
        assert len(found.sequences_ids) == BEAMS and len(found.sequences_ids[0]) == LENGTH + 1
        sequences, _ = prompts.backward(turns[-1], found.sequences_ids)
        return generator.score_batch([list(map(str, sequence)) for sequence in sequences])

    return reply


def convert(network: torch.nn.Module, folder: Path) -> Path:
    """CTranslate2's own Llama converter, with each token named by its number."""
    spec = LlamaLoader().get_model_spec(copy.deepcopy(network))  # It empties its argument.
    spec.register_vocabulary([str(token) for token in range(network.config.vocab_size)])
    spec.config.unk_token = spec.config.bos_token = spec.config.eos_token = "0"
    spec.config.layer_norm_epsilon = network.config.rms_norm_eps
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))
    return folder


def matrix_product_seconds(name: str, conversations: list[list[str]], scratch: Path) -> float:
    """The profiler's mean time for the weights' products in a reply, shared among the lanes."""
    sessions = []

    class Profiling(Hardware):
        def open(self, folder: Path, graph: str) -> onnxruntime.InferenceSession:
            options = self._options()
            options.enable_profiling, options.profile_file_prefix = True, str(scratch / "profile")
            path, cpu = folder / f"{graph}.onnx", ["CPUExecutionProvider"]
            sessions.append(onnxruntime.InferenceSession(path, options, providers=cpu))
            return sessions[0]

    model = catalog.load(name, Profiling())
    reply = subtext(model)
    for turns in conversations:
        reply(turns)
    events = json.loads(Path(sessions[0].end_profiling()).read_bytes())
    products = [e["dur"] for e in events if "MatMul" in e.get("args", {}).get("op_name", "")]
    return sum(products) / 1e6 / len(conversations) / model.lanes


def race(
    engines: dict[str, Engine], conversations: list[list[str]], rounds: int
) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in engines}
    for turns in conversations * rounds:
        for name, engine in engines.items():
            time.sleep(0.25)  # Lets the last engine's threads stop spinning.
            started = time.perf_counter()
            engine(turns)
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def main(model: str = "default", rounds: int = 2) -> None:
    bundle, ours = catalog.prepare(model), catalog.load(model, Hardware("cpu"))
    responder = Responder(ours)
    engines = {
        "Subtext, the same work": subtext(ours),
        "Subtext, as shipped": lambda turns: responder.respond(turns, Decoding(seed=0)),
    }
    everything = [turns for some in CONVERSATIONS.values() for turns in some]
    frames = [part for frame in ours.prompter.frames.values() for part in frame]
    shortlist = np.unique(np.concatenate([*frames, *(ours.start(t).tokens for t in everything)]))
    with tempfile.TemporaryDirectory() as scratch:
        whole = np.arange(len(ours.vocabulary))
        for label, tokens in (("our shortlist and huge pages", shortlist), ("as it comes", whole)):
            network, prompts = merged_model(bundle, tokens), Prompts(ours, tokens)
            folder = convert(network, Path(scratch, label))
            for threads in sorted({1, cpu_count()}):
                name = f"CTranslate2 int8, {threads} thread(s), {label}"
                engines[name] = ctranslate(folder, prompts, threads)
            engines[f"transformers float32, {label}"] = transformers(network, prompts)
            if torch.cpu._is_avx512_bf16_supported():
                halved = merged_model(bundle, tokens).bfloat16()
                engines[f"transformers bfloat16, {label}"] = transformers(halved, prompts)
            if tokens is shortlist:
                use_huge_pages()  # It reaches only what is loaded by now.
        race(engines, [["Hello."]], 1)
        results = [race(engines, some, rounds) for some in CONVERSATIONS.values()]
        floors = [matrix_product_seconds(model, c, Path(scratch)) for c in CONVERSATIONS.values()]
    print("| Engine | Short context, s | Ratio | Long context, s | Ratio |\n|---|---|---|---|---|")
    for name in engines:
        cells = [f"{r[name]:.2f} | {r[name] / r['Subtext, the same work']:.1f}" for r in results]
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"| Subtext's matrix products alone | {floors[0]:.2f} | | {floors[1]:.2f} | |")


if __name__ == "__main__":
    typer.run(main)
