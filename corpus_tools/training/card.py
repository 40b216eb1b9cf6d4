"""Writes a bundle's model card."""

from corpus_tools.training.loop import Progress
from corpus_tools.training.state import Record

INTRODUCTION = """\
# A Subtext reply model

Talk to it with `subtext chat --model FOLDER`. It writes short replies in the manner of its
training data, knows few facts and can be wrong. The licences of that data, of the lexicon and of
any base model apply to these weights.
"""


def write_card(record: Record, progress: Progress) -> str:
    options = record.options
    lexicon = (
        "That of the model it started from"
        if options.earlier()
        else "Subtext's own, model-labelled"
    )
    facts = {
        "Architecture": options.architecture,
        "Started from": (options.base or "scratch").replace("\\", "/").rstrip("/").split("/")[-1],
        "Data": f"{record.dialogues:,} dialogues from {', '.join(record.sources)}",
        "Trained on": f"{progress.tokens:,} tokens in {progress.seconds / 60:.0f} minutes",
        "Validation perplexity": f"{progress.perplexity:.1f}",
        "Affect lexicon": options.lexicon.name if options.lexicon else lexicon,
        "Affective embedding, lambda": options.affect_embedding,
        "Affective attention": options.importance,
        "Weighted loss, delta": options.delta,
        "Backward model": options.backward,
    }
    rows = "".join(f"| {name} | {value} |\n" for name, value in facts.items())
    introduction = record.introduction or INTRODUCTION
    return f"{introduction.rstrip()}\n\n## Training\n\n| | |\n|---|---|\n{rows}"
