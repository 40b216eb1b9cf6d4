"""The `subtext` command. It knows no plugin, and imports an adapter only to run it."""

import asyncio
import inspect
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo
from typer.core import TyperGroup

from subtext_bot.loader import blamed, choices, installed_plugins, load_plugins, settings_model
from subtext_bot.logs import configure_logging, redact
from subtext_bot.plugin import ChatOption, SubtextError
from subtext_bot.settings import CONFIG_FILE, Settings, database_path, load_settings
from subtext_bot.template import config_template

Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Settings; by default $SUBTEXT_CONFIG or ./subtext.toml."),
]


class PlainErrors(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except SubtextError as error:
            _notice(f"Error: {error}")
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=PlainErrors,
    help="A chatbot that answers with feeling, from a small local model.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _notice(text: str) -> None:
    typer.echo(redact(text), err=True)


def _plugin_options() -> list[tuple[str, str, FieldInfo, ChatOption]]:
    """The plugin, setting, field and mark of each option that installed plugins offer."""
    return [
        (name, key, field, mark)
        for name, kind in installed_plugins().items()
        for key, field in settings_model(kind).model_fields.items()
        for mark in field.metadata
        if isinstance(mark, ChatOption) and key not in ("config", "json", "as_json", "http", "help")
    ]


def _overrides(settings: Settings, options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Plugins that offer the same option all get it, except those that are not enabled."""
    overrides: dict[str, dict[str, Any]] = defaultdict(dict)
    given = [(plugin, key) for plugin, key, _, _ in _plugin_options() if options[key] is not None]
    taken = {key for plugin, key in given if plugin in settings.plugins}
    for plugin, key in given:
        if plugin in settings.plugins or key not in taken:
            overrides[plugin][key] = options[key]
    return overrides


def _with_plugin_options(command: Any) -> Any:
    """Typer reads options from the signature. Values stay text, for the plugin to validate."""
    *parameters, _ = inspect.signature(command).parameters.values()
    offered = {key: (field, mark) for _, key, field, mark in _plugin_options()}
    for key, (field, mark) in offered.items():
        metavar = mark.metavar or "|".join(choices(field.annotation)) or None
        option = typer.Option(help=field.description, metavar=metavar, show_default=False)
        kind = bool | None if field.annotation is bool else str | None
        parameters.append(
            inspect.Parameter(
                key,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind, option],
            )
        )
    command.__signature__ = inspect.Signature(parameters)
    return command


@app.command()
@_with_plugin_options
def chat(
    config: Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each reply as JSON.")] = False,
    **options: Any,
) -> None:
    """Talk to the bot. Piped input gets exactly one line back for each non-empty line."""
    from subtext_bot.adapters import terminal
    from subtext_bot.pipeline import Pipeline

    configure_logging(serving=False)
    settings = load_settings(config).without_rate_limits()
    plugins = load_plugins(settings, _overrides(settings, options))
    pipeline = Pipeline(settings, plugins, database_path(), serving=False, notice=_notice)
    terminal.chat(pipeline, as_json=as_json)


@app.command()
def init(
    config: Annotated[Path, typer.Option(metavar="FILE", help="Where to write.")] = CONFIG_FILE,
    name: Annotated[str, typer.Option(help="What the bot calls itself.")] = Settings().name,
) -> None:
    """Write a commented config file."""
    text = config_template(name)
    try:
        with config.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise SubtextError(f"{config}: {error.strerror}; choose another with --config") from error
    typer.echo(f"Wrote {config}. Set DISCORD_TOKEN or TELEGRAM_TOKEN, then run `subtext doctor`.")


@app.command()
def doctor(config: Config = None) -> None:
    """Check the config, tokens and model, and say how to fix what is wrong."""
    from subtext_bot.doctor import examine

    healthy = True
    for finding in examine(config):
        healthy &= finding.fix is None
        typer.echo(redact(f"{'ok  ' if finding.fix is None else 'FAIL'} {finding.text}"))
        if finding.fix:
            typer.echo(redact(f"     Fix: {finding.fix}"))
    raise typer.Exit(0 if healthy else 1)


@app.command()
def download(config: Config = None) -> None:
    """Fetch the model now, so that the bot can start offline."""
    for name, plugin in load_plugins(load_settings(config)).items():
        with blamed(name, "download"):
            plugin.download(_notice)
    typer.echo("Everything that the plugins need is here.")


@app.command()
@_with_plugin_options
def run(
    config: Config = None,
    http: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve the OpenAI-compatible API.")
    ] = None,
    **options: Any,
) -> None:
    """Serve every configured platform from one process."""
    from subtext_bot.server import serve

    configure_logging(serving=True)
    settings = load_settings(config)
    asyncio.run(serve(settings, load_plugins(settings, _overrides(settings, options)), http))
