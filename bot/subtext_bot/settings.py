"""`subtext.toml` and the environment. Secrets come only from the environment."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import charset_normalizer
import platformdirs
from pydantic import BaseModel, BeforeValidator, Field, PrivateAttr, ValidationError

from subtext_bot.plugin import PluginSettings, SubtextError

CONFIG_FILE = Path("subtext.toml")
SECRETS = ("DISCORD_TOKEN", "TELEGRAM_TOKEN", "SUBTEXT_API_KEY")

Model = TypeVar("Model", bound=BaseModel)
Id = Annotated[str, BeforeValidator(lambda value: str(value).strip()), Field(pattern=r"^-?\d+$")]


class Limits(PluginSettings):
    user_per_minute: int = Field(default=15, ge=0, description="Messages per user; 0 for no limit.")
    chat_per_minute: int = Field(default=40, ge=0, description="Messages per chat; 0 for no limit.")
    deadline_seconds: float = Field(
        default=20, gt=0, description="A plugin is cut off after this long."
    )
    stale_seconds: float = Field(
        default=120, gt=0, description="Older messages are dropped unanswered."
    )
    queue: int = Field(
        default=32, ge=1, description="Messages that may wait for the model; more are shed."
    )


class History(PluginSettings):
    hours: float = Field(default=24, gt=0, description="Exchanges are erased after this long.")
    exchanges: int = Field(default=10, ge=1, description="The most exchanges kept for one chat.")


class Access(PluginSettings):
    servers: list[Id] = Field(
        default=[], description="Answer only in these servers or groups, by id."
    )
    chats: list[Id] = Field(
        default=[], description="Answer only in these chats and their threads, by id."
    )
    users: list[Id] = Field(default=[], description="Answer only these users, by id.")
    direct_messages: bool | None = Field(
        default=None,
        description="Answer direct messages. Unset: yes, unless servers or chats are listed.",
        examples=[True],
    )


class Telegram(Access):
    webhook_url: str | None = Field(
        default=None,
        pattern="^https://",
        description="The public address of the webhook. Unset: poll.",
        examples=["https://bot.example.org/telegram"],
    )
    webhook_listen: str = Field(
        default="127.0.0.1:8443", description="Where your proxy forwards it."
    )
    api_url: str = Field(
        default="https://api.telegram.org", description="For a local Bot API server."
    )


class Http(PluginSettings):
    listen: str | None = Field(
        default=None,
        description="Serve the OpenAI-compatible API here. Beyond loopback, set SUBTEXT_API_KEY.",
        examples=["127.0.0.1:8080"],
    )


class Rasa(PluginSettings):
    handover_action: str | None = Field(
        default=None,
        description="The action that follows when the bot has no reply, or has had enough turns.",
        examples=["utter_handover"],
    )
    max_fallbacks: int = Field(
        default=3, ge=1, description="Replies in a row before handover_action takes the next turn."
    )
    no_reply: str = Field(
        default="Sorry, I can't help with that.",
        description="Said when there is no reply, no handover_action and no utter_default.",
    )
    always_answer: list[str] = Field(
        default=["safety"],
        description="Plugins that answer even inside a form or past max_fallbacks.",
    )


class Settings(PluginSettings):
    name: str = Field(default="Subtext", min_length=1, description="What the bot calls itself.")
    plugins: list[str] = Field(
        default=["commands", "safety", "respond"],
        description="Asked in order until one answers: installed names, or paths of .py files.",
    )
    limits: Limits = Limits()
    history: History = History()
    discord: Access = Field(default=Access(), description="Runs when DISCORD_TOKEN is set.")
    telegram: Telegram = Field(default=Telegram(), description="Runs when TELEGRAM_TOKEN is set.")
    http: Http = Http()
    rasa: Rasa = Rasa()
    plugin: dict[str, dict[str, Any]] = Field(default={})

    _file: Path | None = PrivateAttr(None)

    @property
    def file(self) -> Path | None:
        return self._file

    def resolve(self, path: str) -> Path:
        """A path from the file is taken from the file's folder, wherever the bot was started."""
        return (self._file.parent if self._file else Path.cwd()) / Path(path).expanduser()

    def without_rate_limits(self) -> "Settings":
        limits = self.limits.model_copy(update={"user_per_minute": 0, "chat_per_minute": 0})
        return self.model_copy(update={"limits": limits})


def load_settings(path: Path | None = None) -> Settings:
    """Read `path`, else $SUBTEXT_CONFIG, else ./subtext.toml if there is one."""
    named = path or os.environ.get("SUBTEXT_CONFIG")
    if not named and not CONFIG_FILE.exists():
        return Settings()
    file = Path(named or CONFIG_FILE)
    settings = validate(Settings, _read_toml(file), str(file))
    settings._file = file.absolute()
    return settings


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        readings = charset_normalizer.from_path(
            file, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=1.0
        )
        # The detector's own choice may be Windows-1252 even where the bytes are valid UTF-8.
        text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
        if text is None:
            raise SubtextError(f"{file} is not text: save it as UTF-8")
        return tomllib.loads("\n".join(str(text).removeprefix("\ufeff").splitlines()))
    except OSError as error:
        raise SubtextError(f"{file}: {error.strerror}; `subtext init` writes a config") from error
    except tomllib.TOMLDecodeError as error:
        hint = "; add to the table that is there" if "twice" in str(error) else ""
        raise SubtextError(f"{file} is not valid TOML: {error}{hint}") from error


def validate(model: type[Model], values: Mapping[str, Any], source: str) -> Model:
    """Validate, and put all that is wrong in one line."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = (_explain(model, problem) for problem in error.errors())
        raise SubtextError(f"{source}: {'; '.join(problems)}") from error


def _explain(model: Any, problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg']}".removeprefix(": ")
    *tables, name = problem["loc"]
    for table in tables:
        field = getattr(model, "model_fields", {}).get(table)
        model = field.annotation if field else None
    known = list(getattr(model, "model_fields", ()))
    choices = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
    if not choices and model is Settings and isinstance(problem["input"], dict):
        return f"unknown table [{name}] (a plugin's settings go under [plugin.{name}])"
    choices = choices or known
    return f"unknown setting {key} (try: {', '.join(choices) or 'removing it'})"


def secret(name: str) -> str | None:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise SubtextError(f"{name} holds a line break or another stray character: copy it again")
    return value or None


def database_path() -> Path:
    home = os.environ.get("SUBTEXT_HOME") or platformdirs.user_data_dir("subtext")
    return Path(home).expanduser() / "subtext.db"


def parse_address(address: str) -> tuple[str, int]:
    """`HOST:PORT`, `[IPV6]:PORT`, or a port alone for loopback."""
    host, _, port = address.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise SubtextError(f"cannot listen on {address!r}: write HOST:PORT, as in 127.0.0.1:8080")
    return host.strip("[]") or "127.0.0.1", int(port)
