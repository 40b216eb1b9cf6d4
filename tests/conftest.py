"""Small models that the tests share. They are trained here, through the command line."""

import json
import os
import random

import pytest
from typer.testing import CliRunner

# Tiny networks run faster on one thread, and far faster on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")

THINGS = ["dog", "cat", "car", "job", "cake", "boat", "song", "coat"]
EXCHANGES = [
    ("I lost my {}.", "Oh no, your poor {}."),
    ("I love my new {}!", "What a wonderful {}!"),
    ("Where is the {}?", "The {} is in the garden."),
]
SMALL = ["--hidden", "48", "--embedding", "24", "--vocabulary-size", "400", "--batch", "32"]


def corpus_tools(*arguments):
    from corpus_tools.cli import app

    return CliRunner().invoke(
        app, [str(argument) for argument in arguments], catch_exceptions=False
    )


def succeed(*arguments):
    result = corpus_tools(*arguments)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="session")
def toy_dialogues(tmp_path_factory):
    rng = random.Random(0)
    path = tmp_path_factory.mktemp("toy") / "toy.jsonl"
    with path.open("w") as file:
        for _ in range(160):
            pairs = [(rng.choice(EXCHANGES), rng.choice(THINGS)) for _ in range(2)]
            turns = [{"text": line.format(thing)} for lines, thing in pairs for line in lines]
            print(json.dumps({"turns": turns}), file=file)
    return path


@pytest.fixture(scope="session")
def toy_seq2seq(toy_dialogues, tmp_path_factory):
    out = tmp_path_factory.mktemp("seq2seq") / "model"
    tuned = ["--epochs", 14, "--learning-rate", 0.02]
    succeed("train", toy_dialogues, "--out", out, "--arch", "seq2seq", *SMALL, *tuned)
    return out


@pytest.fixture(scope="session")
def toy_base(toy_dialogues, tmp_path_factory):
    """A random two-layer network in SmolLM2's layout, written by transformers itself."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM

    folder = tmp_path_factory.mktemp("base")
    tokenizer = ByteLevelBPETokenizer()
    lines = [f" {line.format(thing)}" for pair in EXCHANGES for line in pair for thing in THINGS]
    tokenizer.train_from_iterator(
        2 * [*lines, "User", "Bot", "Reply", "Message"], show_progress=False
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        tie_word_embeddings=True,
        initializer_range=0.12,
    )
    LlamaForCausalLM(config).to(torch.bfloat16).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def toy_transformer(toy_dialogues, toy_base, tmp_path_factory):
    out = tmp_path_factory.mktemp("transformer") / "model"
    tuned = ["--epochs", 16, "--learning-rate", 0.01, "--backward-share", 0.3]
    succeed("train", toy_dialogues, "--out", out, "--base", toy_base, *tuned)
    return out


@pytest.fixture(params=["toy_seq2seq", "toy_transformer"])
def toy_model(request):
    return request.getfixturevalue(request.param)
