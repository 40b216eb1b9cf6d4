import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from corpus_tools.segmentation.learned.network import Network
from corpus_tools.segmentation.learned.segmenter import LearnedSegmenter, SegmenterModel
from corpus_tools.segmentation.learned.training import batches
from corpus_tools.segmentation.options import Style
from corpus_tools.segmentation.tokens import tokenize

# Model-written.
FIRST = [
    "Have you seen my keys anywhere?",
    "Which keys?",
    "The car keys. I left them on the table.",
    "Then they are still on the table. Good night.",
]
SECOND = [
    "Good morning, Doctor Ferris. How is the patient today?",
    "Not well. The fever came back.",
    "How high is the fever?",
    "High enough to worry me.",
]


def dialogues(output):
    return [[turn["text"] for turn in json.loads(line)["turns"]] for line in output.splitlines()]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n\r\n")])
def test_the_shipped_model_parts_two_conversations(tmp_path, run, encoding, newline):
    path = tmp_path / "talk.txt"
    path.write_bytes(newline.join(FIRST + SECOND).encode(encoding))
    assert dialogues(run("boundaries", "split", path)) == [FIRST, SECOND]


@pytest.mark.parametrize("style", Style)
def test_every_turn_and_field_comes_out_once(tmp_path, run, style):
    turns = [{"text": text, "start": at} for at, text in enumerate([*FIRST, "", "猫", *SECOND] * 9)]
    records = [{"film": size, "turns": turns[:size]} for size in (0, 1, 2, len(turns))]
    path = tmp_path / "talk.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    parts = list(map(json.loads, run("boundaries", "split", path, "--style", style).splitlines()))
    assert len(parts) > len(records)
    for record in records:
        own = [part["turns"] for part in parts if part["film"] == record["film"]]
        assert [turn for part in own for turn in part] == record["turns"]


@pytest.mark.parametrize("line", ["{", "[]", '{"turns": [{"text": 1}]}', '{"turns": ""}'])
def test_a_bad_record_is_named(tmp_path, run, line):
    path = tmp_path / "talk.jsonl"
    path.write_text('{"turns": []}\n' + line)
    assert "talk.jsonl, line 2" in run("boundaries", "split", path, status=1)


def test_splitting_needs_no_training_library(tmp_path):
    path = tmp_path / "talk.txt"
    path.write_text("\n".join(FIRST))
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'nltk', 'matplotlib']));"
        "import corpus_tools.segmentation.evaluation; from corpus_tools.cli import app; app()"
    )
    command = [sys.executable, "-c", script, "boundaries", "split", path]
    assert FIRST[0] in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("style", Style)
def test_numpy_and_torch_give_the_same_hazards(style):
    model, texts = SegmenterModel.load(), FIRST + SECOND * 4
    network = Network(len(model.vocabulary.cues)).eval()
    network.load_state_dict({name: torch.tensor(array) for name, array in model.weights.items()})
    turns = model.vocabulary.encode(list(map(tokenize, texts)))
    [batch] = batches(turns, np.array([[0, 4], [4, len(texts)]]), style)
    expected = network(batch)[0].sigmoid().detach().numpy()[4:]
    segmenter = LearnedSegmenter(model, style)
    states, lengths = segmenter.read(texts)
    ours = segmenter.hazards(states[4:], lengths[4:], np.arange(1, len(texts) - 4))
    assert ours == pytest.approx(expected, abs=1e-4)


def test_a_retrained_model_learns_and_is_scored_on_other_films(tmp_path, run, cornell):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/film-made-up-1.tsv").write_text(
        "scene\tspeaker\tspoken\ttext\n1\tA\t1\tHi"
    )
    out = tmp_path / "model.safetensors"
    run("boundaries", "train", cornell, "--out", out, "--epochs", 20, "--leave-out", tmp_path)
    model = SegmenterModel.load(out)
    assert len(model.titles) == 9
    assert not model.has_seen("Made Up 1")
    scores = json.loads(run("evaluate", "segmentation", cornell, "--model", out, "--json"))
    assert scores["learned"]["pk"] < 0.05 < scores["always-4"]["pk"]
    arguments = tmp_path / "scripts/film-made-up-1.tsv", "--model", out, "--style", "scene"
    assert "not trained for the style" in run("boundaries", "split", *arguments, status=1)


def test_training_leaves_a_foreign_file_alone(tmp_path, run, cornell):
    out = tmp_path / "notes.txt"
    out.write_text("mine")
    assert "will not overwrite" in run("boundaries", "train", cornell, "--out", out, status=1)
    assert out.read_text() == "mine"
