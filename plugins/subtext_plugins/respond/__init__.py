"""The plugin that answers from a model. This module is cheap to import; `start` loads the rest."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING

from subtext_bot import (
    Context,
    Finding,
    Message,
    Plugin,
    Reply,
    Startup,
    SubtextError,
    Turn,
    command,
)
from subtext_models.errors import ModelError
from subtext_plugins.respond.settings import MOODS, RespondSettings, checked_mood

if TYPE_CHECKING:
    from subtext_models.interface import ReplyModel
    from subtext_plugins.respond.approved import ApprovedReplies
    from subtext_plugins.respond.rush import Rush

REMEMBERED_TURNS = 16


class Respond(Plugin):
    settings: RespondSettings
    _rush: "Rush"
    _approved: "ApprovedReplies | None" = None

    async def start(self, startup: Startup) -> None:
        with _for_the_operator():
            await asyncio.to_thread(self._load, startup)

    async def reply(self, message: Message, context: Context) -> Reply | None:
        if approved := self._approved:
            threshold = self.settings.approved_threshold
            return await context.offload(lambda waiting: approved.answer(message.text, threshold))
        return await self._generate(message, context)

    @command("Show or set the bot's mood in this chat", argument="name", moderator=True)
    async def mood(self, argument: str, context: Context) -> Reply:
        if not argument:
            now = self._mood(context)
            return Reply(
                f"My mood here is {now}. Moods: {', '.join(MOODS)}, or V,A,D.", exempt=True
            )
        try:
            context.chat_settings["mood"] = mood = checked_mood(argument)
        except ValueError as error:
            return Reply(f"That is no mood: {error}.", exempt=True)
        return Reply(f"My mood here is now {mood}.", exempt=True)

    def download(self, notice: Callable[[str], None]) -> None:
        from subtext_models import catalog
        from subtext_models.meaning.encoder import SentenceEncoder, prepare
        from subtext_plugins.respond.approved import read_replies

        with _for_the_operator():
            bundle = catalog.prepare(self.settings.model_name, notice)
            if path := self.settings.approved:
                replies = read_replies(path)
                SentenceEncoder(prepare(notice)).encode_list(path, replies, notice)
        notice(f"The model is ready in {bundle.folder}")

    def diagnose(self) -> Sequence[Finding]:
        from subtext_plugins.respond.diagnosis import diagnose

        return diagnose(self.settings)

    def _mood(self, context: Context) -> str:
        return str(context.chat_settings.get("mood", self.settings.mood))

    def _load(self, startup: Startup) -> None:
        from subtext_plugins.respond.responder import Responder
        from subtext_plugins.respond.rush import Rush

        responder = Responder(self._load_model(startup))
        responder.check(self.settings)
        self._rush = Rush(responder)
        if self.settings.approved:
            from subtext_plugins.respond.approved import ApprovedReplies

            self._approved = ApprovedReplies(
                responder.model, self.settings.approved, self.settings.threads, startup.notice
            )

    def _load_model(self, startup: Startup) -> "ReplyModel":
        from subtext_models import catalog
        from subtext_models.hardware import Hardware

        try:
            bundle = catalog.prepare(self.settings.model_name, startup.notice)
        except ModelError as error:
            if startup.serving or self.settings.model:
                raise
            startup.notice(f"The default model is not available: {error}.")
            startup.notice("Going on with the small offline model, `classic`.")
            bundle = catalog.prepare("classic")
        return catalog.open_model(bundle, Hardware(self.settings.device, self.settings.threads))

    async def _generate(self, message: Message, context: Context) -> Reply | None:
        turns = _alternating([*context.history[-REMEMBERED_TURNS:], Turn("user", message.text)])
        mood = self._mood(context)
        decoding = self.settings.model_copy(update={"mood": mood})
        candidates = await self._rush.respond(turns, decoding, context)
        texts = [candidate.text for candidate in candidates if not candidate.rejected]
        details = {"mood": mood, "candidates": [candidate.details() for candidate in candidates]}
        if texts:
            return Reply(texts[0], texts[1:], details)
        fallback = self.settings.fallback
        return Reply(fallback, details=details, exempt=True, remember=False) if fallback else None


@contextmanager
def _for_the_operator() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise SubtextError(str(error)) from error


def _alternating(turns: Sequence[Turn]) -> list[str]:
    """Histories from Rasa and HTTP may have one side speak twice in a row."""
    runs = groupby(turns, key=lambda turn: turn.speaker)
    return ["\n".join(turn.text for turn in run) for _, run in runs]
