"""Damaged bundles are refused, and an adapter is assembled once and safely."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from subtext_models import catalog
from subtext_models.errors import ModelError
from subtext_models.hardware import Hardware, _has_nvidia_driver
from tests.bot.support import SUBTEXT, environment
from tests.conftest import succeed


def subtext(folder, *arguments, text="", **variables):
    env = environment(folder, SUBTEXT_CACHE=str(folder / "cache"), **variables)
    command = [SUBTEXT, *map(str, arguments)]
    return subprocess.run(command, input=text, env=env, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def copy(toy_seq2seq, tmp_path):
    return shutil.copytree(toy_seq2seq, tmp_path / "model")


@pytest.fixture
def adapter(toy_transformer, tmp_path, monkeypatch):
    monkeypatch.setenv("SUBTEXT_CACHE", str(tmp_path / "cache"))
    succeed("export", toy_transformer, "--out", tmp_path / "adapter", "--adapter")
    return tmp_path / "adapter"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "bundle.json").read_text())
    change(manifest)
    (folder / "bundle.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("name", ["forward.write.onnx", "bundle.json", "tokenizer.json"])
@pytest.mark.parametrize("kept", [None, 0, 40])
def test_a_missing_empty_or_cut_file_is_refused(copy, name, kept):
    path = copy / name
    path.unlink() if kept is None else path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match=rf"{name}.*export"):
        catalog.load(str(copy))


def test_chat_exits_with_the_fix_for_a_damaged_model(copy, tmp_path):
    (copy / "forward.read.onnx").write_bytes(b"")
    result = subtext(tmp_path, "chat", "--model", copy, text="hi\n")
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "export the model again" in result.stderr and "Traceback" not in result.stderr


def test_a_newer_format_asks_for_an_upgrade(copy):
    edit_manifest(copy, lambda manifest: manifest.update(format=99))
    with pytest.raises(ModelError, match="upgrade"):
        catalog.load(str(copy))


@pytest.mark.skipif(_has_nvidia_driver(), reason="CUDA may be usable here")
def test_asking_for_cuda_without_it_is_an_error(toy_seq2seq):
    with pytest.raises(ModelError, match="CUDA was asked for"):
        catalog.load(str(toy_seq2seq), Hardware("cuda"))


def test_concurrent_first_uses_assemble_what_export_does_once(adapter, toy_transformer):
    notices = []
    with ThreadPoolExecutor(3) as pool:
        bundles = list(pool.map(lambda _: catalog.prepare(str(adapter), notices.append), range(3)))
    assert len(notices) == 1
    for bundle in bundles:
        weights = (bundle.folder / "weights.bin").read_bytes()
        assert weights == (toy_transformer / "weights.bin").read_bytes()


@pytest.mark.parametrize("lost", ["bundle.json", "weights.bin"])
def test_an_interrupted_or_damaged_cache_is_made_again(adapter, lost):
    (catalog.prepare(str(adapter)).folder / lost).unlink()
    assert catalog.find_ready(str(adapter)) is None
    assert catalog.load(str(adapter)).score(["Hi."], ["Hello."])


def test_a_changed_base_is_refused(adapter):
    edit_manifest(
        adapter, lambda m: m["settings"]["origin"]["checksums"].update({"model.safetensors": "0"})
    )
    with pytest.raises(ModelError, match=r"wrong checksum"):
        catalog.prepare(str(adapter))


def test_a_later_start_does_not_need_the_base(toy_dialogues, toy_base, tmp_path, monkeypatch):
    monkeypatch.setenv("SUBTEXT_CACHE", str(tmp_path / "cache"))
    base = shutil.copytree(toy_base, tmp_path / "base")
    succeed("train", toy_dialogues, "--out", tmp_path / "run", "--base", base, "--tokens", 500)
    succeed("export", tmp_path / "run", "--out", tmp_path / "adapter", "--adapter")
    catalog.prepare(str(tmp_path / "adapter"))
    shutil.rmtree(base)
    for model in ("adapter", "run"):
        assert catalog.load(str(tmp_path / model)).score(["Hi."], ["Hello."])


def test_without_a_network_chat_falls_back_but_a_server_or_a_named_model_stops(tmp_path):
    offline = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    chat = subtext(tmp_path, "chat", text="Hello there.\n", **offline)
    assert chat.returncode == 0 and chat.stdout.strip()
    assert "could not download" in chat.stderr and "classic" in chat.stderr
    for command in (["chat", "--model", "default"], ["run", "--http", "127.0.0.1:0"], ["download"]):
        result = subtext(tmp_path, *command, **offline)
        assert result.returncode != 0 and "could not download" in result.stderr
