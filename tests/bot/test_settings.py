from pathlib import Path

import pytest

from subtext_bot import SubtextError
from subtext_bot.loader import collect_commands, load_plugins
from subtext_bot.settings import load_settings
from subtext_bot.testing import Conversation
from tests.bot.support import ROOT, write_config

IMPORTS = "from pathlib import Path\nfrom subtext_bot import *\n"


def load(folder, source, tables=""):
    (folder / "mine.py").write_text(source)
    plugins = load_plugins(load_settings(write_config(folder, tables, ["commands", "mine.py"])))
    collect_commands(plugins)
    return plugins["mine"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_config_is_read_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "subtext.toml"
    path.write_bytes(line_end.join(['name = "Zoë"', "", "[limits]", "queue = 5"]).encode(encoding))
    settings = load_settings(path)
    assert (settings.name, settings.limits.queue) == ("Zoë", 5)


@pytest.mark.parametrize("name", ["★Bot★", "Ωmega", "µBot"])
def test_a_config_in_utf_8_is_never_taken_for_windows_1252(tmp_path, name):
    (path := tmp_path / "subtext.toml").write_bytes(f"name = '{name}'\n".encode())
    assert load_settings(path).name == name


@pytest.mark.parametrize(
    ("tables", "problem"),
    [
        ("[limits]\nqeue = 5", r"unknown setting limits.qeue \(try: queue\)"),
        ("[limits]\nqueue = 0", "limits.queue: .* greater than or equal to 1"),
        ('[discord]\nchats = ["#general"]', "discord.chats.0"),
        ("name = ", "not valid TOML"),
        ("[plugin.mine]\nsize = 1", "plugin.mine: unknown setting size"),
        ("[plugin.safty]\nwords = []", r"\[plugin.safty\] matches no plugin"),
        ("[safety]\nwords = []", r"\[plugin.safety\]"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, tables, problem):
    with pytest.raises(SubtextError, match=problem):
        load(tmp_path, IMPORTS + "class Mine(Plugin): ...", tables)


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import not_installed", "not_installed.*install what it needs"),
        ("def broken(:", "SyntaxError.*mine.py, line 3"),
        ("", "one subclass of Plugin, not 0"),
        ("class A(Plugin):\n def reply(self, m, c): ...", "async def"),
        ("class A(Plugin):\n async def check(self, t, c): ...", "plain `def`"),
        ("class A(Plugin):\n settings: dict", "subclass of PluginSettings"),
        (
            "class A(Plugin):\n @command('x')\n async def help(s, a, c): ...",
            "both commands and mine",
        ),
        ("class A(Plugin):\n @command('x')\n async def Loud(s, a, c): ...", "a-z"),
    ],
)
def test_a_plugin_that_cannot_load_gives_the_fix_in_one_line(tmp_path, source, problem):
    with pytest.raises(SubtextError, match=problem) as caught:
        load(tmp_path, IMPORTS + source)
    assert "\n" not in str(caught.value)


def test_paths_in_settings_are_taken_from_the_configs_folder(tmp_path):
    source = f"""from __future__ import annotations\n{IMPORTS}
class MineSettings(PluginSettings):
    file: Path | None = None
    files: list[Path] = []
    word: str = ""

class Mine(Plugin):
    settings: MineSettings
    model: NotImportedYet
"""
    settings = load(tmp_path, source, '[plugin.mine]\nfile="a"\nfiles=["/b"]\nword="c"').settings
    assert (settings.file, settings.files, settings.word) == (tmp_path / "a", [Path("/b")], "c")


async def test_the_example_plugin_works_and_is_the_one_in_the_docs(tmp_path):
    source = (ROOT / "bot/examples/dice.py").read_text()
    async with Conversation(load(tmp_path, source, "[plugin.mine]\nsides = 1")) as chat:
        assert await chat.say("roll") == "You rolled 1."
        assert await chat.say("hello") is None
    assert source in (ROOT / "docs/plugins.md").read_text()
