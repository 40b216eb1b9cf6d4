"""The `corpus-tools` command. Commands import their heavy libraries only when they run."""

from typing import Any

import typer
from typer.core import TyperGroup

from corpus_tools.cli import build, exchanges, lexicon, replies, segmentation, train
from corpus_tools.errors import InputError
from subtext_models.errors import ModelError

TRAINING_LIBRARIES = {"torch", "sacrebleu", "sklearn", "matplotlib"}


class PlainErrors(TyperGroup):
    """Shows what a user can fix as one line instead of a traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, ModelError, OSError) as error:
            problem = str(error)
        except ModuleNotFoundError as error:
            if error.name not in TRAINING_LIBRARIES:
                raise
            problem = (
                f"this command needs {error.name}. Run `make install-train` in a clone; otherwise "
                "install again with the `train` extra, as the README shows"
            )
        typer.echo(f"Error: {problem}", err=True)
        raise typer.Exit(1)


app = typer.Typer(
    cls=PlainErrors,
    help="Mine dialogues from subtitles, train reply models on them and measure both.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
evaluate = typer.Typer(help="Measure a corpus, a segmenter or a model.", no_args_is_help=True)
for stage in (build.build, build.extract, build.embed, build.segment):
    app.command()(stage)
app.command()(exchanges.train_turns)
evaluate.command()(exchanges.exchanges)
app.add_typer(evaluate, name="evaluate")
app.add_typer(lexicon.app, name="lexicon")
app.command()(train.train)
app.command()(train.export)
app.add_typer(segmentation.app, name="boundaries")
evaluate.command()(segmentation.segmentation)
app.command()(replies.tune)
for measure in (replies.replies, replies.pairs, replies.tally):
    evaluate.command()(measure)
