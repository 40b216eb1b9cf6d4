"""The ONNX runtimes agree with torch, and with themselves however they are called."""

import random

import numpy as np
import pytest
import torch

from corpus_tools.training import packing
from corpus_tools.training.recurrent import Example, RecurrentFamily
from corpus_tools.training.state import Record
from corpus_tools.training.transformer import TransformerFamily
from subtext_bot.testing import Conversation
from subtext_models import catalog
from subtext_models.hardware import Hardware
from subtext_plugins.respond import Respond
from subtext_plugins.respond.search import Search, beam_search
from subtext_plugins.respond.settings import RespondSettings
from tests.conftest import EXCHANGES, SMALL, THINGS, succeed

CPU = torch.device("cpu")
TURNS = ("I lost my dog.", "Oh no, your poor dog.", "I love my new boat!")
REPLIES = [line.format(thing) for pair in EXCHANGES for line in pair for thing in THINGS]


def load(folder):
    return catalog.load(str(folder), Hardware("cpu", 2))  # A transformer then has two lanes.


def trained(folder, kind):
    state = folder / "training"
    family = kind(state, Record.model_validate_json((state / "run.json").read_bytes()).options)
    family.network.load_state_dict(torch.load(state / "checkpoint.pt", CPU)["network"])
    family.network.eval().requires_grad_(False)
    return family


def joined(scores):
    return np.concatenate([score.log_probs for score in scores])


@pytest.mark.parametrize(
    "options",
    [
        "--arch seq2seq --affect-attention uniform --backward separate",
        "--arch seq2seq --cell lstm --layers 2 --affect-attention global --context-turns 2",
        "--arch lstm --word2vec",
        "--arch rnn",
        "--arch hred --cell lstm",
        "--arch bihred --layers 2",
    ],
)
async def test_recurrent_onnx_matches_torch_and_chats(options, toy_dialogues, tmp_path):
    succeed("train", toy_dialogues, "--out", tmp_path, *options.split(), *SMALL, "--epochs", 1)
    family, model = trained(tmp_path, RecurrentFamily), load(tmp_path)
    context, replies = TURNS[-family.settings.context_turns :], REPLIES[::9]
    forward = [Example("forward", context, reply) for reply in replies]
    backward = [Example("backward", (reply,), TURNS[-1]) for reply in replies]
    served = [model.score(TURNS, replies), model.score_backward(TURNS[-1], replies)]
    for examples, scores in zip((forward, backward), served, strict=True):
        expected = -family.network(family.collate(examples, CPU).inputs).surprise()
        np.testing.assert_allclose(joined(scores), expected, atol=0.03)
    async with Conversation(Respond(RespondSettings(model=tmp_path, plain=True))) as chat:
        await chat.say(TURNS[0])
        assert await chat.say(TURNS[-1]) in [
            c["text"] for c in chat.last.reply.details["candidates"]
        ]


@pytest.mark.parametrize("graph", ["tree.onnx", "tree.cuda.onnx"])
def test_transformer_onnx_scores_match_torch(graph, toy_transformer):
    class Chosen(Hardware):
        def open(self, folder, name):
            return super().open(folder, graph.removesuffix(".onnx"))

    family = trained(toy_transformer, TransformerFamily)
    model = catalog.load(str(toy_transformer), Chosen("cpu", 1))

    def in_torch(job, turns):
        passage = family.prompter.passage(job, [family.prompter.encode(turn) for turn in turns])
        row = packing.Row(job, [packing.Lesson(passage, [len(turns) - 1])])
        return -family.network(packing.collate(family.prompter, [row], CPU).inputs).surprise()

    reply = "What a wonderful boat!"
    for scores, expected in [
        (model.score(TURNS, [reply]), in_torch("voice", [*TURNS, reply])),
        (model.score([], [reply]), in_torch("backward", [reply])),
        (model.score_backward(TURNS[-1], [reply]), in_torch("backward", [reply, TURNS[-1]])),
    ]:
        np.testing.assert_allclose(joined(scores), expected, atol=0.15)


def test_an_untrained_adapter_leaves_the_base_as_transformers_runs_it(toy_transformer, toy_base):
    from transformers import AutoModelForCausalLM

    family = trained(toy_transformer, TransformerFamily)
    for parameter in family.network.parameters():
        parameter.zero_()
    passage = family.prompter.passage("backward", [family.prompter.encode(t) for t in TURNS[:2]])
    row = packing.Row("backward", [packing.Lesson(passage, [0, 1])] * 2)
    rows = packing.collate(family.prompter, [row], CPU).inputs
    length = len(family.prompter.prefix("backward")) + len(passage)
    ids, wanted = rows.ids[0, :length], rows.is_target[0, 1:length]
    logits = AutoModelForCausalLM.from_pretrained(toy_base, dtype=torch.float32)(ids[None]).logits
    expected = torch.nn.functional.cross_entropy(logits[0, :-1], ids[1:], reduction="none")[wanted]
    # Twice, because a passage must not see the one packed before it.
    torch.testing.assert_close(
        family.network(rows).surprise(), expected.repeat(2), atol=1e-3, rtol=0
    )


def test_scores_do_not_depend_on_batch_order_or_company(toy_model):
    model = load(toy_model)
    for score in (lambda r: model.score(TURNS, r), lambda r: model.score_backward(TURNS[-1], r)):
        expected = {r: s.log_probs.sum() for r, s in zip(REPLIES, score(REPLIES), strict=True)}
        for count in (len(REPLIES), 5, 1):
            some = random.Random(count).sample(REPLIES, count)
            totals = [one.log_probs.sum() for one in score(some)]
            assert totals == pytest.approx([expected[reply] for reply in some], abs=0.05)


def test_search_scores_equal_rescoring_whatever_came_before(toy_model):
    model = load(toy_model)
    for turns in (TURNS[:1], TURNS, ("Where is the cake?",), TURNS):
        found = beam_search(model, turns, Search(48, longest=14))
        texts = {model.vocabulary.decode(tokens): (tokens, score) for tokens, score in found}
        again = zip(texts.values(), load(toy_model).score(turns, list(texts)), strict=True)
        # Search may spell a text with other tokens than the tokenizer would.
        alike = [(s, one.log_probs.sum()) for (t, s), one in again if t == tuple(one.ids[:-1])]
        assert len(alike) >= 5
        np.testing.assert_allclose(*zip(*alike, strict=True), atol=0.1)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_beam_with_more_branches_than_the_graph_has_positions(threads, toy_transformer):
    model = catalog.load(str(toy_transformer), Hardware("cpu", threads))
    rng, rows = np.random.default_rng(0), np.arange(256)
    said = rng.choice(model.start(TURNS).tokens, (12, len(rows)))

    def last_step(some):
        step = model.step(model.start(TURNS), 0 * some, said[0, some])
        for tokens in said[1:]:
            step = model.step(step, np.arange(len(some)), tokens[some])
        return step.log_probs

    np.testing.assert_allclose(last_step(rows)[::51], last_step(rows[::51]), atol=0.15)
    assert model.score(TURNS, []) == model.score_backward(TURNS[-1], []) == []


def test_one_lane_and_two_give_the_same_scores(toy_transformer):
    models = [catalog.load(str(toy_transformer), Hardware("cpu", threads)) for threads in (1, 2)]
    for replies in (REPLIES, REPLIES[:1], ["", "Oh"], [REPLIES[0]] * 3):
        one, two = (
            joined([*model.score(TURNS, replies), *model.score_backward(TURNS[-1], replies)])
            for model in models
        )
        np.testing.assert_allclose(one, two, atol=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_branching_tree_of_long_replies_scores_as_each_does_alone(seed, toy_transformer):
    rng, model, words = random.Random(seed), load(toy_transformer), " ".join(REPLIES).split()
    replies = [[]]
    for _ in range(12):
        stem = rng.choice(replies)
        replies.append(stem[: rng.randint(0, len(stem))] + rng.choices(words, k=rng.randint(0, 50)))
    texts = [" ".join(reply) for reply in replies]
    alone = [model.score(TURNS, [text])[0] for text in texts]
    np.testing.assert_allclose(joined(model.score(TURNS, texts)), joined(alone), atol=0.1)


def test_typed_special_tokens_and_broken_characters_are_only_text(toy_seq2seq):
    model = load(toy_seq2seq)
    assert model.end not in model.vocabulary.encode("a <end> b \ud83d").ids
