import json
import math
import random
import re

import numpy as np
import pytest

from corpus_tools.dialogues import Dialogue, read_dialogues
from corpus_tools.evaluation.likelihood import measure_likelihood
from corpus_tools.evaluation.ngram import NgramModel
from corpus_tools.evaluation.wording import distinct, is_stock
from subtext_models import catalog
from subtext_models.interface import TurnScore
from tests.conftest import corpus_tools, succeed


@pytest.mark.parametrize(
    "reply",
    ["I don't know.", "i do n't know", "I DONT KNOW", "I’m not sure", "I've no idea", "I dunno"],
)
def test_stock_replies_in_any_spelling(reply):
    assert is_stock(f"Well, {reply}")


@pytest.mark.parametrize("reply", ["I know.", "They don't know.", "I'm sure.", "No idea is bad."])
def test_look_alikes_are_not_stock(reply):
    assert not is_stock(reply)


def test_distinct_divides_by_tokens():
    replies = ["No, no.", "no way"]
    assert (distinct(replies, 1), distinct(replies, 2)) == (4 / 6, 4 / 6)


@pytest.mark.parametrize("seed", range(3))
def test_saying_everything_twice_halves_distinct(seed):
    rng = random.Random(seed)
    replies = [" ".join(rng.choices("abcdef", k=rng.randint(1, 6))) for _ in range(9)]
    assert distinct(replies * 2, 2) == pytest.approx(distinct(replies, 2) / 2)


def test_likelihood_measures_of_a_model_with_known_odds(toy_seq2seq):
    class Coin:
        """Even odds on every token of a first reply, and one in eight, always wrong, later."""

        vocabulary = catalog.load(str(toy_seq2seq)).vocabulary

        def score(self, turns, replies, exact):
            ids = np.append(self.vocabulary.encode(replies[0]).ids, 1)
            first = len(turns) == 1
            odds = np.full(len(ids), math.log(1 / 2 if first else 1 / 8))
            return [TurnScore(ids, odds, np.full(len(ids), first))]

    measures = measure_likelihood(Coin(), [Dialogue(("Hi", "the dog", "the cat"))])
    assert measures["perplexity"] == pytest.approx(4) == measures["perplexity_content"]
    assert measures["perplexity_last"] == pytest.approx(8)
    assert (measures["word_error_rate"], measures["word_error_rate_last"]) == (0.5, 1)
    assert measures["bits_per_byte"] == pytest.approx((3 * 1 + 3 * 3) / 16)


def test_ngram_distributions_sum_to_one(toy_seq2seq, toy_dialogues):
    model, rng = catalog.load(str(toy_seq2seq)), random.Random(0)
    ngram = NgramModel(model.vocabulary, model.end, read_dialogues(toy_dialogues))
    seen = model.vocabulary.encode("I lost my dog. Oh no").ids.tolist()
    for history in [seen[:3], seen[1:4], *(rng.choices(seen, k=3) for _ in range(10))]:
        assert ngram.distribution(history).sum() == pytest.approx(1)


def test_evaluate_compares_models_and_judges_stay_blind(
    toy_seq2seq, toy_transformer, toy_dialogues, tmp_path
):
    models = ["--model", toy_seq2seq, "--model", toy_transformer, "--ngram", toy_dialogues]
    result = succeed(
        "evaluate", "replies", toy_dialogues, *models, "--limit", 24, "--out", tmp_path, "--json"
    )
    first, second, ngram = json.loads(result.stdout).values()
    assert max(first["perplexity"], second["perplexity"], ngram["perplexity"]) < 5
    assert first["bleu"] > 5 and first["recall_1_of_10"] > 0.2 and first["stock_share"] == 0

    blind = tmp_path / "blind"
    succeed("evaluate", "pairs", tmp_path / "replies.jsonl", "--out", blind)
    assert str(toy_seq2seq) not in (blind / "pairs.txt").read_text()
    key = [json.loads(line) for line in (blind / "key.jsonl").read_text().splitlines()]
    favourite = ["A" if sides["a"] == str(toy_seq2seq) else "b" for sides in key]
    assert favourite.count("A") == 12
    judges = {"one": ["tie", *favourite[1:]], "two": ["Tie", "tie", *favourite[2:]]}
    for name, answers in judges.items():
        (tmp_path / name).write_text("".join(f"{n}. {a}\r\n\n" for n, a in enumerate(answers, 1)))
    tally = json.loads(
        succeed("evaluate", "tally", blind, tmp_path / "one", tmp_path / "two").stdout
    )
    wins = {str(toy_seq2seq): 22, str(toy_transformer): 0}
    assert tally == {"wins": wins, "ties": 1, "disagreements": 1}

    (tmp_path / "two").write_text("1 A\n")
    assert (
        "no answer for pair 2" in corpus_tools("evaluate", "tally", blind, tmp_path / "two").output
    )


def test_messages_stay_text_in_the_page(toy_seq2seq, tmp_path):
    (tmp_path / "prompts.txt").write_text("<script>alert(1)</script>\n")
    succeed(
        "evaluate",
        "replies",
        tmp_path / "prompts.txt",
        "--prompts",
        "--model",
        toy_seq2seq,
        "--out",
        tmp_path,
    )
    assert "&lt;script&gt;" in (tmp_path / "replies.html").read_text()


@pytest.mark.parametrize(("decoding", "count"), [("bidi", 25), ("fu", 25), ("antilm", 75)])
def test_tune_prints_the_settings_with_the_best_bleu(toy_seq2seq, toy_dialogues, decoding, count):
    output = succeed(
        "tune", toy_dialogues, "--model", toy_seq2seq, "--decoding", decoding, "--limit", 8
    ).stdout
    trials = [
        list(map(float, line.split())) for line in output.splitlines() if re.match(r" *\d", line)
    ]
    assert len(trials) == count and trials[0][0] == max(trial[0] for trial in trials)
    assert f"mmi_weight = {trials[0][2]}\nlength_reward = {trials[0][3]}" in output


def test_results_never_replace_the_data(toy_dialogues, tmp_path):
    data = tmp_path / "replies.jsonl"
    data.write_bytes(toy_dialogues.read_bytes())
    result = corpus_tools("evaluate", "replies", data, "--model", "classic", "--out", tmp_path)
    assert "would overwrite" in result.output and data.read_bytes() == toy_dialogues.read_bytes()
