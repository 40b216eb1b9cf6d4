"""`action_subtext_fallback`: small talk where a Rasa assistant would say "I didn't understand".

Run `python -m rasa_sdk --actions subtext_bot.adapters.rasa`, or import this module in your own
actions package. The SDK pickles actions into its workers, so the pipeline belongs to the process.
"""

import asyncio
import logging
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from rasa_sdk import Action, Tracker  # type: ignore[import-untyped]
from rasa_sdk.events import FollowupAction  # type: ignore[import-untyped]
from rasa_sdk.executor import CollectingDispatcher  # type: ignore[import-untyped]

from subtext_bot.loader import load_plugins
from subtext_bot.logs import describe
from subtext_bot.message import Message, Turn
from subtext_bot.pipeline import Pipeline
from subtext_bot.plugin import SubtextError
from subtext_bot.settings import Settings, load_settings

log = logging.getLogger(__name__)

Event = Mapping[str, Any]
LISTEN = "action_listen"
PAYLOAD = re.compile(r"/([\w.-]+)(@[\d.]+)?(\{.*\})?", re.DOTALL)  # What a button sends.
TAG = "subtext"


class ActionSubtextFallback(Action):  # type: ignore[misc]
    def __init__(self) -> None:
        self._settings = _tried_settings()

    def name(self) -> str:
        return "action_subtext_fallback"

    async def run(
        self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: Any
    ) -> list[dict[str, Any]]:
        """Always names the next action: left to choose, Rasa may call a fallback ten times."""
        settings = self._settings.rasa
        *earlier, current = _user_turns(tracker.events) or [[]]
        if _ran(self.name(), current):
            return [FollowupAction(LISTEN)]
        form, handover = tracker.active_loop_name, settings.handover_action
        spent = handover and self._replies_in_a_row(earlier) >= settings.max_fallbacks
        text = (tracker.latest_message.get("text") or "").strip()
        message = Message(
            text, "rasa", tracker.sender_id, tracker.sender_id, history=_history(earlier)
        )
        no_small_talk = form or spent or _is_button(text, tracker.latest_message.get("intent"))
        if reply := await _reply(message, settings.always_answer if no_small_talk else None):
            # Most of Rasa's channels would start a new message at a blank line.
            dispatcher.utter_message(text=re.sub(r"\n\s*\n", "\n", reply), **{TAG: True})
            return [FollowupAction(form or LISTEN)]
        if follow_up := form or handover:
            return [FollowupAction(follow_up)]
        if "utter_default" in (domain or {}).get("responses", {}):
            dispatcher.utter_message(response="utter_default")
        else:
            dispatcher.utter_message(text=settings.no_reply)
        return [FollowupAction(LISTEN)]

    def _replies_in_a_row(self, turns: Sequence[Sequence[Event]]) -> int:
        for count, turn in enumerate(reversed(turns)):
            ours = _ran(self.name(), turn) or any(TAG in (e.get("metadata") or {}) for e in turn)
            if not ours or _ran(self._settings.rasa.handover_action, turn):
                return count
        return len(turns)


def _user_turns(events: Sequence[Event]) -> list[list[Event]]:
    """This session's events, grouped under the user message that led to them.

    These are the raw events, because the applied ones lack every fallback that was rewound.
    """
    turns: list[list[Event]] = []
    for event in events:
        if event.get("event") in ("restart", "session_started"):
            turns = []
        elif event.get("event") == "user":
            turns.append([event])
        elif turns:
            turns[-1].append(event)
    return turns


def _ran(action: str | None, turn: Sequence[Event]) -> bool:
    return any(event.get("event") == "action" and event.get("name") == action for event in turn)


def _is_button(text: str, intent: Mapping[str, Any] | None) -> bool:
    """A `/word` that names no intent is something that the user typed."""
    payload = PAYLOAD.fullmatch(text)
    return bool(payload and intent and payload[1] == intent.get("name"))


def _history(turns: Sequence[Sequence[Event]]) -> list[Turn]:
    return [
        Turn(event["event"], event["text"])
        for turn in turns
        for event in turn
        if event.get("event") in ("user", "bot")
        and event.get("text")
        and not PAYLOAD.fullmatch(event["text"])
    ]


async def _reply(message: Message, only: Sequence[str] | None) -> str | None:
    try:
        pipeline = await asyncio.shield(_pipeline())
    except Exception as error:  # The SDK would answer 500, and the user would hear nothing.
        log.error("Subtext did not start: %s", describe(error))
        _pipeline.cache_clear()
        return None
    return (await pipeline.handle(message, only=only)).text


@cache
def _pipeline() -> asyncio.Task[Pipeline]:
    """Started by the first message that reaches this worker."""
    settings = load_settings()
    return asyncio.create_task(Pipeline(settings, load_plugins(settings)).__aenter__())


@cache
def _tried_settings() -> Settings:
    """Start the plugins once, so that a fault or a download comes before the server listens."""

    async def try_out() -> Settings:
        settings = load_settings()
        async with Pipeline(settings, load_plugins(settings)):
            return settings

    try:
        with ThreadPoolExecutor(1) as thread:  # This thread may already be running a loop.
            return thread.submit(asyncio.run, try_out()).result()
    except SubtextError as error:
        raise SystemExit(f"Error: {error}") from None
