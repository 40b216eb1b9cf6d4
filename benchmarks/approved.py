"""How often approved-reply mode picks a fitting reply, and abstains when none fits.

The weights in `subtext_plugins.respond.approved` were fitted on four businesses (`--fit` prints
them anew). The other four are unseen.
"""

import csv
from pathlib import Path

import numpy as np
import typer

from subtext_models import catalog
from subtext_models.interface import ReplyModel
from subtext_plugins.respond.approved import ApprovedReplies
from subtext_plugins.respond.settings import RespondSettings

DATA = Path(__file__).parent / "data" / "approved"
TUNING, UNSEEN = ("shop", "gym", "clinic", "hotel"), ("bank", "guild", "software", "library")


def load(model: ReplyModel, name: str) -> tuple[ApprovedReplies, dict[str, set[str]]]:
    """A business's replies, and each message with the replies that fit it."""
    approved = ApprovedReplies(model, DATA / f"{name}-replies.txt")
    with (DATA / f"{name}-messages.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    numbers = {row["text"]: filter(None, (row["fitting"] or "").split(",")) for row in rows}
    fitting = {text: {approved.replies[int(n) - 1] for n in some} for text, some in numbers.items()}
    return approved, fitting


def fit_weights(model: ReplyModel) -> None:
    from sklearn.linear_model import LogisticRegression

    features, labels, has_one = [], [], []
    for approved, messages in (load(model, name) for name in TUNING):
        for message, fitting in messages.items():
            shortlist, weighed = approved.weigh(message)
            features.append(weighed)
            labels.append([reply in fitting for reply in shortlist])
            has_one.append(bool(fitting))
    fitted = LogisticRegression(C=30, max_iter=1000).fit(
        np.concatenate(features), np.concatenate(labels)
    )
    print(np.append(fitted.coef_, fitted.intercept_).astype(float).round(2).tolist())
    chances = np.array([fitted.predict_proba(weighed)[:, 1] for weighed in features])
    right = np.array(labels)[np.arange(len(labels)), chances.argmax(1)]
    for threshold in np.arange(0.2, 0.65, 0.05):
        speaks, answerable = chances.max(1) >= threshold, np.array(has_one)
        picked, abstained = (speaks & right)[answerable].mean(), 1 - speaks[~answerable].mean()
        print(f"threshold {threshold:.2f}: picked {picked:.0%}, abstained {abstained:.0%}")


def main(model: str = "default", fit: bool = False) -> None:
    loaded, threshold = catalog.load(model), RespondSettings().approved_threshold
    if fit:
        fit_weights(loaded)
        return
    print("| Business | Picked a fitting reply | Abstained when none fits |\n|---|---|---|")
    for name in UNSEEN:
        approved, messages = load(loaded, name)
        answers = [
            (approved.answer(text, threshold), fitting) for text, fitting in messages.items()
        ]
        picked = [bool(reply and reply.text in fitting) for reply, fitting in answers if fitting]
        abstained = [reply is None for reply, fitting in answers if not fitting]
        print(f"| {name} | {sum(picked)} of {len(picked)} | {sum(abstained)} of {len(abstained)} |")


if __name__ == "__main__":
    typer.run(main)
