"""The plugin contract. Plugins return values and never send, so every reply can be checked.

    class GreeterSettings(PluginSettings):
        greeting: str = Field(default="Hello!", description="What to answer to 'hi'.")

    class Greeter(Plugin):
        settings: GreeterSettings

        async def reply(self, message: Message, context: Context) -> Reply | None:
            return Reply(self.settings.greeting) if message.text == "hi" else None

`subtext --help` imports plugin modules, so import heavy libraries inside `start`.
"""

from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from subtext_bot.message import Message, Reply, Turn

T = TypeVar("T")
Data = MutableMapping[str, Any]
"""JSON values by name. Each assignment is saved at once; changing a value in place is not."""


class SubtextError(Exception):
    """A fault that the operator can fix. Say what is wrong and what to do, in one line.

    Raised from `Plugin.start` or `Plugin.download`, it ends the command with a non-zero exit.
    """


class PluginSettings(BaseModel):
    """A plugin's table in `subtext.toml`. Field descriptions become `subtext init`'s comments.

    A relative `Path` in the file is taken from the file's folder.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True)
class ChatOption:
    """Offers a setting as an option of `subtext chat` and `run`, named after the field.

    Only installed plugins get options: the command line is read before `subtext.toml`.

    `seed: Annotated[int | None, ChatOption("N")] = Field(description=...)` gives `--seed N`.
    """

    metavar: str | None = None
    replaces: tuple[str, ...] = ()
    """Other settings that the option decides, so that their values in the file do not count."""


@dataclass(frozen=True)
class Startup:
    """What a plugin is told as it starts."""

    bot_name: str
    serving: bool
    """False in `subtext chat`, where a plugin may carry on with less after a `notice`.
    True in a server, which must stop instead."""
    notice: Callable[[str], None]
    """Shows the operator one line, on stderr or in the log. Any thread may call it."""


@dataclass(frozen=True)
class Finding:
    """One line of `subtext doctor`. A finding with a `fix` is a failure."""

    text: str
    fix: str | None = None


@dataclass(frozen=True)
class Command:
    """How a command appears in menus and in `/help`."""

    name: str
    description: str
    argument: str | None = None
    moderator: bool = False
    urgent: bool = False
    """Runs at once, ahead of the chat's earlier messages."""


@dataclass(frozen=True)
class Store:
    """A plugin's own data, kept across restarts. Behind Rasa and HTTP it lasts one message."""

    user: Data
    """About the message's author. `/forget` erases it."""
    server: Data
    """For the whole server or group; in a direct conversation, for that conversation."""
    shared: Data
    """For the plugin, wherever it runs."""


class Controls(Protocol):
    """What a plugin may ask of the bot, about the message in hand."""

    @property
    def commands(self) -> Sequence[Command]:
        """Every plugin's commands."""

    def last_reply(self) -> Reply | None:
        """The newest reply in this chat, other than to a command, with `text` as it was sent."""

    def passes(self, text: str) -> bool:
        """Whether every output check accepts `text`."""

    def reset(self) -> None:
        """Erase this chat's history."""

    def pause(self, paused: bool) -> None:
        """Stop or resume answering in this chat. Commands still work."""

    async def forget(self) -> None:
        """Erase all that is stored about the message's author."""


class Offload(Protocol):
    def __call__(self, job: Callable[[int], T], /) -> Awaitable[T]:
        """Run `job(waiting)` on the plugin's one worker thread, and return its result.

        `waiting` is how many jobs are queued behind this one as it starts. If the queue is full,
        or the wait leaves too little time, the message is shed: let that exception pass.
        """


@dataclass(frozen=True)
class Context:
    """What a plugin is handed with each message."""

    message: Message
    """The message in hand; for a command, the one that gave it."""
    bot_name: str
    history: Sequence[Turn]
    """This chat's earlier turns, oldest first, without the message in hand."""
    chat_settings: Data
    """This plugin's settings for this chat. They outlive `/reset`."""
    store: Store
    deadline: float
    """Finish by this `time.monotonic()`. The plugin is cut off shortly after."""
    offload: Offload
    """`await context.offload(lambda waiting: ...)` runs blocking work off the event loop."""
    bot: Controls


class Plugin:
    """Override what you need; every method has a harmless default.

    Annotate `settings` with your `PluginSettings` subclass to take settings. Keep `__init__` cheap:
    `diagnose` and `download` are called without `start`.
    """

    settings: PluginSettings

    def __init__(self, settings: PluginSettings) -> None:
        self.settings = settings

    async def reply(self, message: Message, context: Context) -> Reply | None:
        """Answer the message, or return None to leave it to the next plugin."""
        return None

    def check(self, text: str, context: Context) -> bool:
        """Whether the bot may say `text`. It runs on the event loop, so keep it quick."""
        return True

    async def start(self, startup: Startup) -> None:
        """Get ready, however long it takes; use `asyncio.to_thread` for slow loading."""

    async def stop(self) -> None:
        """Release what `start` took."""

    async def forget(self, platform: str, user: str) -> None:
        """Erase what you keep about a user anywhere but in `context.store.user`."""

    def download(self, notice: Callable[[str], None]) -> None:
        """Fetch what `start` would fetch, for `subtext download`."""

    def diagnose(self) -> Sequence[Finding]:
        """Report to `subtext doctor`, without downloading anything."""
        return ()


Handler = TypeVar("Handler", bound=Callable[[Any, str, Context], Awaitable[Reply | None]])


def command(
    description: str, *, argument: str | None = None, moderator: bool = False, urgent: bool = False
) -> Callable[[Handler], Handler]:
    """Make a method a command of the same name, on Discord, on Telegram and in the terminal.

        @command("Set the bot's mood here", argument="name", moderator=True)
        async def mood(self, argument: str, context: Context) -> Reply: ...

    The method gets the text after the command, which may be empty. A trailing underscore in its
    name is dropped (`forget_` is `/forget`). Its reply is checked, and stays out of the history.
    """

    def mark(handler: Handler) -> Handler:
        name = handler.__name__.removesuffix("_")
        vars(handler)["command"] = Command(name, description, argument, moderator, urgent)
        return handler

    return mark
