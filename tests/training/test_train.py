import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from corpus_tools.training.loop import Trainer
from subtext_models import catalog
from tests.bot.support import free_port
from tests.conftest import SMALL, corpus_tools, succeed

QUICK = ["--arch", "seq2seq", *SMALL, "--epochs", "2", "--dropout", "0.1"]
BIN = Path(sys.executable).parent


def saved(folder):
    return torch.load(folder / "training" / "checkpoint.pt", "cpu")


def test_both_directions_learn_which_reply_goes_with_which_message(toy_model):
    model = catalog.load(str(toy_model))
    replies = ["Oh no, your poor cat.", "What a wonderful cat!", "The cat is in the garden."]
    for right, message in enumerate(["I lost my cat.", "I love my new cat!", "Where is the cat?"]):
        for scores in (model.score([message], replies), model.score_backward(message, replies)):
            assert np.argmax([score.log_probs.sum() for score in scores]) == right


def test_a_killed_run_resumes_to_the_same_weights(toy_dialogues, tmp_path, monkeypatch):
    succeed("train", toy_dialogues, "--out", tmp_path / "whole", *QUICK)
    learn, steps = Trainer.learn, iter(range(9))

    def dying(self, *arguments):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return learn(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr("corpus_tools.training.loop.CHECKPOINT_SECONDS", 0)
        patch.setattr(Trainer, "learn", dying)
        assert corpus_tools("train", toy_dialogues, "--out", tmp_path / "cut", *QUICK).exit_code
    assert "Resuming" in succeed("train", toy_dialogues, "--out", tmp_path / "cut", *QUICK).output
    torch.testing.assert_close(
        saved(tmp_path / "cut")["network"], saved(tmp_path / "whole")["network"]
    )


@pytest.mark.parametrize(
    "switch", ["--affect-embedding 0", "--affect-attention off", "--affect-loss 0", "--word2vec"]
)
def test_each_switch_changes_training(switch, toy_dialogues, tmp_path):
    for name, extra in (("on", []), ("off", switch.split())):
        succeed("train", toy_dialogues, "--out", tmp_path / name, *QUICK, "--tokens", 1500, *extra)
    on, off = (saved(tmp_path / name)["progress"] for name in ("on", "off"))
    assert 1500 <= on["tokens"] == off["tokens"] < 2000
    assert on["perplexity"] != off["perplexity"]


def test_a_time_budget_ends_the_run_with_a_model(toy_dialogues, tmp_path):
    succeed(
        "train", toy_dialogues, "--out", tmp_path, *QUICK, "--epochs", 10**6, "--minutes", 0.005
    )
    assert catalog.load(str(tmp_path)).score(["Hi."], ["Hello."])


def test_changed_data_is_used_and_the_old_checkpoint_kept(toy_dialogues, tmp_path):
    fewer = tmp_path / "fewer.jsonl"
    fewer.write_text("".join(toy_dialogues.read_text().splitlines(True)[:50]))
    for data in (toy_dialogues, fewer):
        result = succeed("train", data, "--out", tmp_path / "model", *QUICK, "--tokens", 500)
    assert (
        "changed" in result.output and "fewer.jsonl" in (tmp_path / "model/README.md").read_text()
    )
    back = succeed("train", toy_dialogues, "--out", tmp_path / "model", *QUICK, "--tokens", 500)
    assert "Resuming" in back.output


def test_a_model_continues_in_its_own_folder_and_keeps_an_unpunctuated_voice(
    toy_dialogues, tmp_path
):
    casual, out = tmp_path / "casual.jsonl", tmp_path / "model"
    casual.write_text(toy_dialogues.read_text().replace('."', '"').replace('!"', '"'))
    succeed("train", toy_dialogues, "--out", out, *QUICK, "--tokens", 500)
    assert catalog.load(str(out)).manner.punctuated
    succeed("train", casual, "--out", out, "--base", out, "--tokens", 500)
    assert not catalog.load(str(out)).manner.punctuated


def test_a_continued_run_keeps_the_weighted_loss(toy_dialogues, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    succeed("train", toy_dialogues, "--out", first, *QUICK, "--tokens", 200, "--affect-loss", 1)
    succeed("train", toy_dialogues, "--out", second, "--base", first, "--tokens", 200)
    assert json.loads((second / "training/run.json").read_text())["options"]["delta"] == 1


def test_training_on_keeps_an_edited_card(toy_dialogues, tmp_path):
    succeed("train", toy_dialogues, "--out", tmp_path, *QUICK, "--tokens", 200)
    (tmp_path / "README.md").write_text("Mine.")
    for tokens in (400, 600):
        succeed("train", toy_dialogues, "--out", tmp_path, *QUICK, "--tokens", tokens)
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_a_run_that_saved_no_training_is_not_exported(toy_dialogues, tmp_path):
    run = tmp_path / "run"
    failed = corpus_tools("train", toy_dialogues, "--out", run, *QUICK, "--learning-rate", 1e30)
    assert "diverged" in failed.output
    assert "before it saved" in corpus_tools("export", run, "--out", tmp_path / "bundle").output


def test_antilm_is_refused_by_a_transformer_without_a_prior(toy_dialogues, toy_base, tmp_path):
    forward_only = ["--base", toy_base, "--backward", "off", "--tokens", 200]
    succeed("train", toy_dialogues, "--out", tmp_path, *forward_only)
    asked = ["evaluate", "replies", toy_dialogues, "--model", tmp_path, "--beam-width", 2]
    assert "backward direction" in corpus_tools(*asked, "--decoding", "antilm").output
    both = ["--model", "classic", "--out", tmp_path / "compared"]
    ours, classic = json.loads(succeed(*asked, *both, "--limit", 30, "--json").stdout).values()
    assert classic.keys() - ours.keys() == {"recall_1_of_10", "recall_2_of_10"}
    assert "recall_1_of_10" in (tmp_path / "compared" / "replies.html").read_text("utf-8")


def test_training_continues_from_an_earlier_model(toy_model, toy_dialogues, tmp_path):
    architecture = json.loads((toy_model / "training/run.json").read_text())["options"][
        "architecture"
    ]
    gentle = ["--tokens", 200, "--learning-rate", 1e-5]
    succeed(
        "train",
        toy_dialogues,
        "--out",
        tmp_path,
        "--arch",
        architecture,
        "--base",
        toy_model,
        *gentle,
    )
    before, after = (saved(folder)["progress"]["perplexity"] for folder in (toy_model, tmp_path))
    assert after == pytest.approx(before, rel=0.1)


def test_the_papers_preset_trains_two_lower_case_networks(toy_dialogues, tmp_path):
    with toy_dialogues.open() as file, (tmp_path / "pairs.jsonl").open("w") as out:
        for number, line in enumerate(file):
            print(line.replace("my", f"my {number}", 1), file=out)
    succeed(
        "train", tmp_path / "pairs.jsonl", "--out", tmp_path / "fu", "--preset", "fu2019", *SMALL
    )
    vocabulary = catalog.load(str(tmp_path / "fu")).vocabulary
    assert vocabulary.decode(vocabulary.encode("Oh NO").ids) == "oh no"
    assert (tmp_path / "fu" / "backward.write.onnx").exists()


def test_three_dialogues_are_too_few(toy_dialogues, tmp_path):
    (tmp_path / "three.jsonl").write_text("".join(toy_dialogues.read_text().splitlines(True)[:3]))
    result = corpus_tools("train", tmp_path / "three.jsonl", "--out", tmp_path / "model")
    assert result.exit_code == 1 and "too small" in result.output


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--hidden 64", "--hidden needs --arch seq2seq"),
        ("--arch hred --rank 4", "--rank needs --arch transformer"),
        ("--arch hred --background more.jsonl", "--background needs --arch transformer"),
        ("--arch hred --affect-attention local", "--affect-attention needs"),
        ("--base classic --word2vec", "--word2vec is for a new network"),
        ("--base classic --hidden 5", "has another hidden"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(options, problem, toy_dialogues, tmp_path):
    result = corpus_tools("train", toy_dialogues, "--out", tmp_path, *options.split())
    assert result.exit_code == 1 and problem in result.output


def test_a_large_background_leaves_room_for_the_voice(toy_dialogues, toy_base, tmp_path):
    voice = tmp_path / "voice.txt"
    voice.write_text(
        "\n".join(f"Ann: Hi.\nZed: I lost {n}.\nAnn: It is here.\n" for n in range(30))
    )
    common = [voice, "--base", toy_base, "--epochs", 1, "--speaker", "ann"]
    (tmp_path / "more.jsonl").write_text(
        "".join(toy_dialogues.read_text().replace("my", f"{n}") for n in range(9))
    )
    for name, extra in (("alone", []), ("mixed", ["--background", tmp_path / "more.jsonl"])):
        result = succeed("train", *common, "--out", tmp_path / name, *extra)
        assert "such as 'It is" in result.output
    alone, mixed = (saved(tmp_path / name)["progress"]["tokens"] for name in ("alone", "mixed"))
    assert alone < mixed < 10 * alone


def test_export_keeps_the_card_after_its_file_is_gone(toy_dialogues, tmp_path):
    card, run = tmp_path / "card.md", tmp_path / "run"
    card.write_text("# Mine")
    succeed("train", toy_dialogues, "--out", run, *QUICK, "--tokens", 200, "--card", card)
    card.unlink()
    succeed("export", run, "--out", tmp_path / "bundle")
    assert (tmp_path / "bundle" / "README.md").read_text().startswith("# Mine")


def test_a_folder_of_other_files_is_left_alone(toy_dialogues, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    result = corpus_tools("train", toy_dialogues, "--out", tmp_path, *QUICK)
    assert result.exit_code == 1 and (tmp_path / "README.md").read_text() == "mine"


def test_torchrun_shares_an_epoch_between_two_processes(toy_dialogues, tmp_path):
    options = [*QUICK, "--backward", "separate"]
    succeed("train", toy_dialogues, "--out", tmp_path / "one", *options)
    launch = [BIN / "torchrun", "--nproc-per-node=2", "--no-python", "--master-addr=127.0.0.1"]
    command = [BIN / "corpus-tools", "train", toy_dialogues, "--out", tmp_path / "two", *options]
    loopback = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*launch, f"--master-port={free_port()}", *command], check=True, env=loopback)
    one, two = saved(tmp_path / "one"), saved(tmp_path / "two")
    steps = [run["optimizer"]["state"][0]["step"].item() for run in (one, two)]
    assert steps[1] < steps[0]
    assert two["progress"]["tokens"] == pytest.approx(one["progress"]["tokens"], rel=0.15)
    assert catalog.load(str(tmp_path / "two")).has_backward


def test_integer_products_give_nearly_the_float_gradients():
    from subtext_models.networks.transformer import LowRankLinear

    torch.manual_seed(0)
    layer = LowRankLinear(torch.randn(96, 64).numpy(), rank=4)
    torch.nn.init.normal_(layer.up)
    x, gradient = torch.randn(20, 64, requires_grad=True), torch.randn(20, 96)
    results = []
    for y in (x @ (layer.weight + layer.up @ layer.down).T, layer(x)):
        results.append([y, *torch.autograd.grad(y, [x, layer.down, layer.up], gradient)])
    for exact, rounded in zip(*results, strict=True):
        assert (exact - rounded).norm() < 0.03 * exact.norm()
