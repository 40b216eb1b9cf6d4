"""A real Rasa 3.6 holds conversations through the example assistant. See `run.sh`."""

import os
import shutil
import subprocess
import uuid

import httpx
import pytest

from tests.adapters.bots import action_server, child
from tests.bot.support import ROOT, free_port

RASA = os.environ.get("RASA")
HANDOVER = "Let me get a person to help you."
SCRIPTED = {HANDOVER, "We are open from nine to five.", "Today or tomorrow?"}

pytestmark = pytest.mark.skipif(not RASA, reason="`make test-rasa` runs this")


@pytest.fixture(scope="module")
def rasa_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rasa") / "assistant"
    shutil.copytree(ROOT / "bot/examples/rasa", folder)
    with (folder / "subtext.toml").open("a") as config:
        config.write('\n[plugin.respond]\nmodel = "classic"\n')
    env = {"RASA_TELEMETRY_ENABLED": "false", "HOME": str(folder)}
    subprocess.run([RASA, "train"], cwd=folder, env=os.environ | env, check=True)
    with action_server(folder) as actions_url:
        (folder / "endpoints.yml").write_text(f"action_endpoint:\n  url: {actions_url}\n")
        port = free_port()
        with child([RASA, "run", "-i", "127.0.0.1", "-p", str(port)], folder, port, env, 600):
            yield f"http://127.0.0.1:{port}/webhooks/rest/webhook"


@pytest.fixture
def say(rasa_url):
    sender = uuid.uuid4().hex

    def say(text):
        response = httpx.post(rasa_url, json={"sender": sender, "message": text}, timeout=120)
        [message] = response.json()
        return message["text"]

    return say


def is_small_talk(text):
    return bool(text.strip()) and text not in SCRIPTED


def test_subtext_answers_only_what_the_assistant_does_not(say):
    assert say("when are you open") == "We are open from nine to five."
    assert is_small_talk(say("my dog died"))
    assert say("what are your opening hours") == "We are open from nine to five."


def test_it_works_as_the_default_fallback(say):
    assert is_small_talk(say("thanks a lot"))
    assert is_small_talk(say("many thanks"))
    assert say("when are you open") == "We are open from nine to five."


def test_a_button_that_no_rule_covers_is_handed_over(say):
    assert say("/thank") == HANDOVER


def test_it_hands_over_after_three_in_a_row(say):
    for text in ("my dog died", "he was old", "we miss him"):
        assert is_small_talk(say(text))
    assert say("nobody understands") == HANDOVER
    assert say("when are you open") == "We are open from nine to five."
    assert is_small_talk(say("my cat ran off"))


def test_it_makes_no_small_talk_inside_a_form(say):
    assert say("book a table") == "Today or tomorrow?"
    assert say("my dog died") == "Today or tomorrow?"
    assert say("tomorrow") == "Your table is booked for tomorrow."
