"""The commented `subtext.toml` that `subtext init` writes, made from the settings' own fields."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from subtext_bot.loader import installed_plugins, settings_model
from subtext_bot.settings import Settings

HEADER = """\
# Settings for Subtext. To change one, remove the # before it.
# Tokens never go here: set DISCORD_TOKEN or TELEGRAM_TOKEN in the environment.
"""


def config_template(name: str) -> str:
    lines, fields = [HEADER], Settings.model_fields
    for key, value in (("name", name), ("plugins", Settings().plugins)):
        lines += [*_comment(fields[key].description), f"{key} = {_toml(value)}"]
    for key, field in fields.items():
        if isinstance(field.default, BaseModel):
            lines += ["", *_comment(field.description), *_table(key, type(field.default))]
    for key, kind in installed_plugins().items():
        if (model := settings_model(kind)).model_fields:
            lines += ["", *_table(f"plugin.{key}", model)]
    return "\n".join(lines) + "\n"


def _table(title: str, model: type[BaseModel]) -> Iterator[str]:
    yield f"[{title}]"
    for key, field in model.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        shown = field.examples[0] if default is None and field.examples else default
        yield from _comment(field.description)
        yield f"# {key} = {'...' if shown is None else _toml(to_jsonable_python(shown))}"


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(text or "", 100, initial_indent="## ", subsequent_indent="## ")


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{_toml(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
