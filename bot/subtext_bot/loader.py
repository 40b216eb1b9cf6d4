"""Finds plugins by entry point or file path, and gives each its validated settings."""

import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from subtext_bot.plugin import ChatOption, Command, Plugin, PluginSettings, SubtextError
from subtext_bot.settings import Settings, validate

ENTRY_POINTS = "subtext.plugins"
MENU_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")  # What both Discord and Telegram accept.


def load_plugins(
    settings: Settings, overrides: Mapping[str, Mapping[str, Any]] | None = None
) -> dict[str, Plugin]:
    """The enabled plugins by name, in order. `overrides` are settings from the command line."""
    plugins: dict[str, Plugin] = {}
    for entry in settings.plugins:
        name = Path(entry).stem if entry.endswith(".py") else entry
        if name in plugins:
            raise SubtextError(f"two plugins are named {name}: remove or rename one")
        with blamed(name, "load"):
            kind = _from_file(settings.resolve(entry)) if entry.endswith(".py") else _by_name(entry)
            model = settings_model(kind)
            values = _merged(_table(settings, name, model), (overrides or {}).get(name, {}), model)
            plugins[name] = kind(validate(model, values, f"plugin.{name}"))
    # A table left behind by a disabled plugin is harmless; a misspelt one would lose settings.
    for name in settings.plugin.keys() - plugins.keys() - entry_points(group=ENTRY_POINTS).names:
        raise SubtextError(f"[plugin.{name}] matches no plugin: rename it, or add it to `plugins`")
    for name in (overrides or {}).keys() - plugins.keys():
        raise SubtextError(f"those options belong to {name}: add it to `plugins`")
    return plugins


def installed_plugins() -> dict[str, type[Plugin]]:
    """Those that work. A broken one is reported by `load_plugins`, once it is enabled."""
    kinds = {}
    for name in sorted(entry_points(group=ENTRY_POINTS).names):
        with suppress(Exception):
            settings_model(kind := _by_name(name))
            kinds[name] = kind
    return kinds


@contextmanager
def blamed(name: str, step: str) -> Iterator[None]:
    """Turn whatever a plugin raises outside a conversation into one line that names it."""
    try:
        yield
    except SubtextError:
        raise
    except Exception as error:
        missing = isinstance(error, ModuleNotFoundError)
        fix = "install what it needs" if missing else "correct it"
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise SubtextError(
            f"plugin {name} failed to {step} ({cause}): {fix}, or take it out of `plugins`"
        ) from error


def settings_model(kind: type[Plugin]) -> type[PluginSettings]:
    """The class named by `settings: ...`. Other annotations may name what is not imported yet."""
    owner = next(base for base in kind.__mro__ if "settings" in inspect.get_annotations(base))
    model = inspect.get_annotations(owner)["settings"]
    if isinstance(model, str):
        model = eval(model, vars(sys.modules[owner.__module__]), vars(owner))
    if not (isinstance(model, type) and issubclass(model, PluginSettings)):
        raise SubtextError(f"{kind.__name__}.settings must be a subclass of PluginSettings")
    return model


def collect_commands(plugins: Mapping[str, Plugin]) -> dict[str, tuple[str, Command, Any]]:
    """Command name -> its plugin's name, its declaration and its bound method."""
    owners = {"chat": "the adapters"}
    commands = {}
    for name, plugin in plugins.items():
        for attribute, function in _methods(type(plugin)).items():
            if not isinstance(command := getattr(function, "command", None), Command):
                continue
            if owner := owners.get(command.name):
                raise SubtextError(f"/{command.name} is in both {owner} and {name}: rename one")
            _check_menu_entry(command)
            owners[command.name] = name
            commands[command.name] = (name, command, getattr(plugin, attribute))
    return commands


def _methods(kind: type) -> dict[str, Any]:
    """In the order written, which is the order of the menu."""
    return {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}


def _check_menu_entry(command: Command) -> None:
    if not all(MENU_NAME.fullmatch(name) for name in (command.name, command.argument or "none")):
        raise SubtextError(f"/{command.name}: name it and its argument in up to 32 of a-z, 0-9, _")
    if not 0 < len(command.description) <= 100:
        raise SubtextError(f"/{command.name}: describe it in 1 to 100 characters")


def _by_name(name: str) -> type[Plugin]:
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        raise SubtextError(
            f"no plugin is named {name}: install it, give the path of its .py file, "
            f"or choose from {', '.join(sorted(installed.names))}"
        )
    return _checked(installed[name].load())


def _from_file(path: Path) -> type[Plugin]:
    spec = importlib.util.spec_from_file_location(f"subtext_local_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise SubtextError(f"there is no plugin file {path}: correct its path in `plugins`")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    kinds = [
        kind
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, Plugin) and kind.__module__ == spec.name and not kind.__subclasses__()
    ]
    if len(kinds) != 1:
        raise SubtextError(f"{path} must define one subclass of Plugin, not {len(kinds)}")
    return _checked(kinds[0])


def _checked(kind: Any) -> type[Plugin]:
    if not (isinstance(kind, type) and issubclass(kind, Plugin)):
        raise SubtextError(f"{kind!r} must be a subclass of subtext_bot.Plugin")
    if not inspect.iscoroutinefunction(kind.reply):
        raise SubtextError(f"write {kind.__name__}.reply as `async def`")
    if inspect.iscoroutinefunction(kind.check):
        raise SubtextError(f"write {kind.__name__}.check as a plain `def`")
    return kind


def choices(annotation: Any) -> list[str]:
    """The fixed words that a setting may be."""
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def _table(settings: Settings, name: str, model: type[PluginSettings]) -> dict[str, Any]:
    def resolved(value: Any, kind: Any) -> Any:
        if isinstance(value, list):
            return [resolved(item, kind) for item in value]
        is_path = isinstance(value, str) and _holds_path(kind) and value not in choices(kind)
        return settings.resolve(value) if is_path else value

    kinds = {key: field.annotation for key, field in model.model_fields.items()}
    table = settings.plugin.get(name, {})
    return {key: resolved(value, kinds.get(key)) for key, value in table.items()}


def _merged(
    table: Mapping[str, Any], options: Mapping[str, Any], model: type[PluginSettings]
) -> dict[str, Any]:
    fields = [field for key, field in model.model_fields.items() if key in options]
    marks = [mark for field in fields for mark in field.metadata if isinstance(mark, ChatOption)]
    replaced = {key for mark in marks for key in mark.replaces}
    return {key: value for key, value in table.items() if key not in replaced} | dict(options)


def _holds_path(annotation: Any) -> bool:
    """True for `Path`, `Path | None` and `list[Path]`, but not where any word would do too."""
    parts = [part for part in get_args(annotation) if part not in (type(None), ...)]
    if parts := [part for part in parts if get_origin(part) is not Literal]:
        return _holds_path(parts[0]) and (len(parts) == 1 or hasattr(annotation, "__metadata__"))
    return annotation is Path
