"""The `subtext` command, as a process."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys

import aiohttp
import pytest

from subtext_bot.loader import load_plugins
from subtext_bot.logs import PrivateFormatter
from subtext_bot.server import configured_adapters, run_adapters
from subtext_bot.settings import Settings, load_settings
from tests.adapters import fake_discord
from tests.adapters.bots import WatchedPipeline, chat_bot, child
from tests.adapters.fake_telegram import TOKEN, FakeTelegram
from tests.bot.support import PROBE, SUBTEXT, environment, free_port, until, write_config

INSTALLED = """
from typing import Annotated, Literal
from subtext_bot import *

class ToneSettings(PluginSettings):
    voice: Annotated[Literal["soft", "loud"], ChatOption()] = "soft"
    echoes: Annotated[int, ChatOption("N")] = 1

class Tone(Plugin):
    settings: ToneSettings

    async def start(self, startup):
        print("chatter")
        startup.notice(f"serving: {startup.serving}")

    async def reply(self, message, context):
        return Reply(self.settings.voice * self.settings.echoes, details={"x": float("-inf")})

    def download(self, notice):
        notice("fetched")

    def diagnose(self):
        return [Finding("No voice", fix="sing")]
"""


@pytest.fixture
def subtext(tmp_path):
    def run(*arguments, stdin=b"", **env):
        done = subprocess.run(
            [SUBTEXT, *arguments],
            input=stdin,
            cwd=tmp_path,
            env=environment(tmp_path, **env),
            capture_output=True,
            timeout=60,
        )
        assert b"Traceback" not in done.stderr
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


@pytest.fixture
def installed(tmp_path):
    """The environment in which a third party's plugin is found by its entry point."""
    (info := tmp_path / "tone-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: tone\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[subtext.plugins]\ntone = tone:Tone\n")
    (tmp_path / "tone.py").write_text(INSTALLED)
    write_config(tmp_path, '[plugin.tone]\nvoice = "loud"\nechoes = 3', ["tone"])
    return {"PYTHONPATH": str(tmp_path)}


def test_piped_chat_prints_one_line_for_each_and_has_no_rate_limit(subtext, tmp_path):
    write_config(tmp_path)
    lines = b"\xef\xbb\xbfhi\r\n\r\n  \nabstain\nsay a\\nb\n\xff\n/help\n" + b"more\n" * 50
    status, out, _ = subtext("chat", stdin=lines + b"/reset\nhistory")
    replies = out.splitlines()
    assert (status, len(replies)) == (0, 57)
    assert replies[:4] == ["heard hi", "", "a b", "heard \ufffd"]
    assert replies[-3:] == ["heard more", "Starting afresh.", "none"]


def test_piped_chat_reads_what_powershell_writes(subtext, tmp_path):
    write_config(tmp_path)
    _, out, _ = subtext("chat", stdin="café\r\n/reset\r\n".encode("utf-16"))
    assert out.splitlines() == ["heard café", "Starting afresh."]


def test_each_run_is_a_new_conversation_but_a_ban_lasts(subtext, tmp_path):
    write_config(tmp_path)
    subtext("chat", stdin=b"say rude|kind\n/never\n/pause\n")
    assert subtext("chat", stdin=b"history\nsay rude|kind\n")[1] == "none\nkind\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_prompt_and_line_editing(tmp_path):
    write_config(tmp_path, 'name = "Ada"')
    keyboard, terminal = os.openpty()

    def read_until(text):
        screen = b""
        while text not in screen:
            screen += os.read(keyboard, 1024)

    with child([SUBTEXT, "chat"], tmp_path, stdin=terminal, stdout=terminal) as process:
        os.close(terminal)
        read_until(b"You: ")
        for keys in (b"hello\n", b"\x10\n"):  # Ctrl-P recalls the line before.
            os.write(keyboard, keys)
            read_until(b"Ada: heard hello\r\nYou: ")
        os.write(keyboard, b"\x04")
        assert process.wait(60) == 0
    os.close(keyboard)


def test_an_installed_plugins_options_override_its_table(subtext, installed):
    status, out, err = subtext("chat", "--echoes", "2", "--json", stdin=b"hi", **installed)
    assert json.loads(out) == {"reply": "loudloud", "plugin": "tone", "details": {"x": None}}
    assert (status, err) == (0, "chatter\nserving: False\n")
    status, _, err = subtext("chat", "--voice", "odd", **installed)
    assert (status, err) == (1, "Error: plugin.tone: voice: Input should be 'soft' or 'loud'\n")


async def test_run_takes_the_same_options_as_chat(installed, tmp_path):
    port = free_port()
    with child([SUBTEXT, "run", "--http", str(port), "--echoes", "3"], tmp_path, port, installed):
        url = f"http://127.0.0.1:{port}/v1/chat/completions"
        body = {"messages": [{"role": "user", "content": "hi"}]}
        async with aiohttp.request("POST", url, json=body) as response:
            assert (await response.json())["choices"][0]["message"]["content"] == "loud" * 3


def test_a_broken_installed_plugin_matters_only_once_enabled(subtext, installed, tmp_path):
    (tmp_path / "tone.py").write_text(INSTALLED.replace("settings: ToneSettings", "settings: dict"))
    assert subtext("init", "--config", "new.toml", **installed)[0] == 0
    status, _, err = subtext("chat", **installed)
    assert (status, err) == (1, "Error: Tone.settings must be a subclass of PluginSettings\n")


def test_download_and_doctor_ask_the_plugins(subtext, installed):
    assert subtext("download", **installed)[::2] == (0, "fetched\n")
    status, out, _ = subtext("doctor", **installed)
    assert status == 1
    assert "FAIL No voice\n     Fix: sing" in out


def test_init_writes_a_config_whose_every_line_works_and_never_overwrites(subtext, tmp_path):
    assert subtext("init", "--name", 'Zoë "Z"')[0] == 0
    path = tmp_path / "subtext.toml"
    written = path.read_text(encoding="utf-8")
    settings = load_settings(path)
    assert (settings.name, settings.plugins) == ('Zoë "Z"', Settings().plugins)
    assert subtext("init")[0] == 1
    assert path.read_text(encoding="utf-8") == written
    path.write_text(re.sub(r"^# (\w+ = (?!\.\.\.))", r"\1", written, flags=re.M), encoding="utf-8")
    assert load_settings(path).http.listen
    assert list(load_plugins(load_settings(path))) == settings.plugins


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["run"], "set DISCORD_TOKEN"),
        (["run", "--http", "eighty"], "HOST:PORT"),
        (["chat", "--config", "missing.toml"], "subtext init"),
    ],
)
def test_a_mistake_ends_with_its_fix_in_one_line(subtext, arguments, fix):
    status, out, err = subtext(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert fix in err


def test_a_badly_copied_key_is_refused_without_being_shown(subtext):
    status, _, err = subtext("run", "--http", "0", SUBTEXT_API_KEY="top\nsecret")
    assert (status, "copy it again" in err, "secret" in err) == (1, True, False)


async def test_doctor_tries_the_token_and_does_not_show_it(subtext, tmp_path):
    async with FakeTelegram() as server:
        write_config(tmp_path, f'[telegram]\napi_url = "{server.url}"')
        for token, code, said in ((TOKEN, 0, "@Subtext_bot"), ("1:wrong", 1, "@BotFather")):
            status, out, err = await asyncio.to_thread(subtext, "doctor", TELEGRAM_TOKEN=token)
            assert (status, said in out, token in out + err) == (code, True, False)


async def test_a_server_survives_kill_finishes_on_sigterm_and_logs_no_text(tmp_path, gate):
    async def ask(text):
        count = len(server.sent)
        await server.deliver(server.event(text, moderator=True))
        await until(lambda: len(server.sent) > count)
        return server.texts[-1]

    with (tmp_path / "log").open("w") as log:
        options = {"env": {"TELEGRAM_TOKEN": TOKEN}, "stderr": log}
        async with FakeTelegram() as server:
            write_config(tmp_path, f'[telegram]\napi_url = "{server.url}"')
            with child([SUBTEXT, "run"], tmp_path, **options) as process:
                await server.deliver(server.event("raise my secret"))
                await ask("say rude|kind")
                await ask("/never")
                await until(lambda: not server.pending)
                process.kill()
            with child([SUBTEXT, "run"], tmp_path, **options) as process:
                assert await ask("history") == "user: say rude|kind / bot: rude"
                assert await ask("say rude|kind") == "kind"
                await server.deliver(server.event(gate.text))
                await gate.reached()
                await server.deliver({"text": "my secret, in an update that cannot be parsed"})
                await until(lambda: "Skipped" in (tmp_path / "log").read_text())
                process.send_signal(signal.SIGTERM)
                await asyncio.sleep(0.2)
                gate.open()
                assert await asyncio.to_thread(process.wait, 60) == 0
            assert server.texts[-1] == "released"
    logged = (tmp_path / "log").read_text()
    assert "Plugin probe failed: ValueError at probe.py" in logged
    assert not any(private in logged for private in ("secret", "rude", TOKEN))


async def test_one_process_serves_every_platform(monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", fake_discord.TOKEN)
    monkeypatch.setenv("TELEGRAM_TOKEN", TOKEN)
    port, stopping = free_port(), asyncio.Event()
    async with (
        fake_discord.FakeDiscord() as discord,
        FakeTelegram() as telegram,
        WatchedPipeline(plugins=[PROBE], telegram={"api_url": telegram.url}) as pipeline,
    ):
        adapters = configured_adapters(pipeline.settings, str(port))
        serving = asyncio.create_task(run_adapters(adapters, pipeline, stopping))
        await until(lambda: discord.ready and telegram.ready)
        for server in (discord, telegram):
            await server.deliver(server.event("hello"))
        await pipeline.outcomes(2)
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/metrics") as response:
            assert (await response.text()).count('subtext_messages_total{outcome="answered"') == 2
        stopping.set()
        await serving


async def test_the_log_does_not_quote_a_webhook_update_that_cannot_be_parsed(caplog):
    caplog.handler.setFormatter(PrivateFormatter())
    async with chat_bot("webhook") as user:
        assert await user.server.deliver({"text": "my secret"}) == 400
    assert "not* processed" in caplog.text
    assert "secret" not in caplog.text
