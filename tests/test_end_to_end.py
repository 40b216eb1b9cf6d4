"""The README's own commands, from subtitles to a chat."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bot.support import ROOT, environment

BIN = Path(sys.executable).parent
HEAVY = {"torch", "numpy", "onnxruntime", "gensim", "lxml", "discord", "telegram", "aiohttp"}


def test_the_readmes_commands_build_train_export_and_chat(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    (block,) = [block for block in blocks if "recipes/sample" in block]
    commands = [shlex.split(line, comments=True) for line in block.splitlines()]
    ours = [command for command in commands if command[0] in ("corpus-tools", "subtext")]
    assert [command[1] for command in ours] == ["build", "train", "export", "chat"]
    (tmp_path / "models").symlink_to(ROOT / "models")
    for program, *arguments in ours:
        output = subprocess.check_output(
            [BIN / program, *arguments],
            input="Is the kettle on?\n",
            text=True,
            cwd=tmp_path,
            env=environment(tmp_path),
        )
    assert re.fullmatch(r"[^<>\n]*\w[^<>\n]*[.!?]\n", output)


def test_decoding_options_override_the_config_file(tmp_path):
    def candidates(*options):
        command = [BIN / "subtext", "chat", "--model", "classic", "--json", *options]
        line = subprocess.check_output(
            command, input=b"Where were you?", env=environment(tmp_path), cwd=tmp_path
        )
        return json.loads(line)["details"]["candidates"]

    published = candidates("--preset", "fu2019")
    (tmp_path / "subtext.toml").write_text('[plugin.respond]\ndecoding = "beam"\nmmi_weight = 0.2')
    assert candidates("--preset", "fu2019") == published
    assert len(candidates("--plain", "--beam-width", "5")) == 5


def imported_by(*command, cwd, text=""):
    env = environment(cwd, PYTHONPROFILEIMPORTTIME="1")
    log = subprocess.run(
        command, input=text, capture_output=True, text=True, env=env, cwd=cwd, check=True
    )
    return {line.split("|")[-1].strip() for line in log.stderr.splitlines()}


@pytest.mark.parametrize("program", ["subtext", "corpus-tools"])
def test_help_imports_no_heavy_library(program, tmp_path):
    modules = imported_by(BIN / program, "--help", cwd=tmp_path)
    assert "typer" in modules and not modules & HEAVY


def test_chatting_imports_no_torch(tmp_path):
    modules = imported_by(BIN / "subtext", "chat", "--model", "classic", cwd=tmp_path, text="Hi.\n")
    assert "onnxruntime" in modules and "torch" not in modules
