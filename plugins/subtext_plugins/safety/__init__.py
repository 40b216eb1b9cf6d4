"""Keeps harmful text from going out, and takes the messages that a model must not answer."""

from functools import cached_property
from itertools import takewhile

from pydantic import Field, field_validator

from subtext_bot import Context, Message, Plugin, PluginSettings, Reply, Startup
from subtext_plugins.safety.rules import Rules
from subtext_plugins.safety.spelling import spelling_of

REFERRAL = (
    "That sounds really hard, and I'm glad you said it. I'm only a bot, so please talk to someone "
    "who can help, whether this is about you or someone else. In the US and Canada call or text "
    "988, in the UK and Ireland call 116 123, and elsewhere see https://findahelpline.com. "
    "If anyone is in danger right now, call your local emergency number."
)


class SafetySettings(PluginSettings):
    blocked_words: list[str] = Field(
        default=[],
        description="Words and phrases that the bot never says, besides the built-in ones.",
    )
    allow_links: bool = Field(default=False, description="Let replies hold web and mail addresses.")
    referral: str = Field(
        default=REFERRAL,
        pattern=r"\S",
        description="The answer to a message about suicide or self-harm. Name a local helpline.",
    )
    bot_answer: str = Field(
        default="I'm a bot, not a person. My name is {name}, and a computer writes my replies.",
        pattern=r"\S",
        description="The answer to 'Are you a bot?' and 'Are you human?'. {name} is its name.",
    )
    name_answer: str = Field(
        default="I'm {name}, a chatbot.",
        pattern=r"\S",
        description="The answer to 'What's your name?' and 'Who are you?'.",
    )

    @field_validator("blocked_words")
    @classmethod
    def _hold_something(cls, words: list[str]) -> list[str]:
        for word in words:
            if not spelling_of(word):
                raise ValueError(f"{word!r} holds nothing to block")
        return words


class Safety(Plugin):
    settings: SafetySettings

    async def start(self, startup: Startup) -> None:
        # Compile the rules now, so that the first message does not wait for it.
        self._rules.permit("")

    async def reply(self, message: Message, context: Context) -> Reply | None:
        # Over HTTP several messages may come before any reply, and the model would read them all.
        unanswered = takewhile(lambda turn: turn.speaker == "user", context.history[::-1])
        in_crisis = any(self._rules.topic(turn.text) == "crisis" for turn in unanswered)
        topic = "crisis" if in_crisis else self._rules.topic(message.text)
        if topic is None:
            return None
        line = {
            "crisis": self.settings.referral,
            "bot": self.settings.bot_answer,
            "name": self.settings.name_answer,
        }[topic]
        return Reply(
            line.replace("{name}", context.bot_name),
            details={"topic": topic},
            exempt=True,
            # Out of the history, a crisis is neither stored nor shown to the model next turn.
            remember=topic != "crisis",
        )

    def check(self, text: str, context: Context) -> bool:
        return self._rules.permit(text)

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.settings.blocked_words, self.settings.allow_links)
