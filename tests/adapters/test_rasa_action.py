"""The action inside the real rasa-sdk server. `tests/rasa` puts a real Rasa in front of it."""

import subprocess

import pytest

from tests.adapters.bots import ACTION, RasaUser, action_server, action_server_command
from tests.bot.support import PROBE, environment, free_port, write_config

LIFELINE = """
from subtext_bot import Plugin, Reply

class Lifeline(Plugin):
    async def reply(self, message, context):
        return Reply("Call for help.") if message.text == "emergency" else None
"""
HANDOVER = '[rasa]\nhandover_action = "human"\nmax_fallbacks = 3\nalways_answer = ["lifeline"]'


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Imported into an actions package of the user's own."""
    folder = tmp_path_factory.mktemp("assistant")
    (folder / "actions.py").write_text("import subtext_bot.adapters.rasa")
    (folder / "lifeline.py").write_text(LIFELINE)
    write_config(folder, HANDOVER, ["commands", "lifeline.py", PROBE])
    with action_server(folder, actions="actions") as url:
        yield url
    assert not (folder / "home").exists()


@pytest.fixture
def user(url):
    return RasaUser(url)


async def test_reverted_fallbacks_are_answered_once_and_stay_in_the_history(user):
    for text in ("one", "two"):
        assert await user.ask(text) == f"heard {text}"
        assert user.follow_up == "action_listen"
        user.events.append({"event": "rewind"})
    assert await user.ask("history") == "user: one / bot: heard one / user: two / bot: heard two"
    assert await user.call() == []
    assert user.follow_up == "action_listen"


async def test_history_has_this_session_and_no_button_payloads(user):
    user.events = [
        {"event": "user", "text": "yesterday"},
        {"event": "session_started"},
        {"event": "user", "text": '/order{"size": "big"}'},
        {"event": "bot", "text": None, "metadata": None},
        {"event": "bot", "text": "Ordered."},
    ]
    assert await user.ask("history") == "bot: Ordered."


async def test_a_button_that_no_rule_covers_is_handed_over(user):
    assert await user.ask('/order{"size": "big"}', intent="order") is None
    assert user.follow_up == "human"


async def test_it_hands_over_when_it_abstains(user):
    for text in ("abstain", "raise it", "say zorp", ""):
        assert await user.ask(text) is None
        assert user.follow_up == "human"


async def test_it_hands_over_after_three_in_a_row_and_then_counts_afresh(user):
    answers = [await user.ask("hi") for _ in range(5)]
    assert answers == ["heard hi"] * 3 + [None, "heard hi"]
    assert [event.get("name") for event in user.events].count("human") == 1


async def test_an_understood_message_breaks_the_run(user):
    for _ in range(3):
        await user.ask("hi")
    user.events += [{"event": "user", "text": "hours?"}, {"event": "action", "name": "utter_hours"}]
    assert await user.ask("hi") == "heard hi"


async def test_inside_a_form_only_an_emergency_is_answered(user):
    user.form = {"name": "booking_form"}
    for text, answer in (("hi", None), ("emergency", "Call for help.")):
        assert await user.ask(text) == answer
        assert user.follow_up == "booking_form"


async def test_an_emergency_comes_before_the_handover(user):
    user.events = [{"event": "user", "text": "hi"}, {"event": "action", "name": ACTION}] * 3
    assert await user.ask("emergency") == "Call for help."


async def test_a_reply_stays_one_message_and_commands_are_off(user):
    assert await user.ask(r"say one\n\n\n\ntwo") == "one\ntwo"
    assert await user.ask("/pause") == "heard /pause"


def test_a_plugin_that_cannot_load_stops_the_server(tmp_path):
    write_config(tmp_path, plugins=["missing.py"])
    command = action_server_command(free_port())
    done = subprocess.run(
        command, cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert "no plugin file" in done.stderr
    assert "Traceback" not in done.stderr
