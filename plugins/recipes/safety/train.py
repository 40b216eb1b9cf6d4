"""Retrains the safety plugin's classifiers, and writes their weights into the package.

python plugins/recipes/safety/train.py models/recipes/default/dialogues

`sentences/` holds what each classifier must catch (-yes) and its harmless look-alikes (-no), all
model-written. The dialogues add ordinary chat, of which a fifth is held out.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from subtext_models.arrays import Flags, Floats
from subtext_plugins.safety.classifier import BIAS, Classifier, features, windows
from subtext_plugins.safety.phrases import DATA, load_phrases
from subtext_plugins.safety.plain import plain_words
from subtext_plugins.safety.spelling import fold

SENTENCES = Path(__file__).parent / "sentences"
SPEAKERS = {"crisis": "User: ", "bot": "User: ", "harmful": "Bot: "}
# The threshold is the lowest that keeps cross-validated false alarms within both shares.
# Many look-alikes are a positive with a word or two changed, so these shares overstate the rate
# on other sentences. A reply wrongly stopped costs least: the next candidate goes out.
LOOK_ALIKE_ALARMS = {"crisis": 0.11, "bot": 0.06, "harmful": 0.14}
CHAT_ALARMS = 0.004
FOLDS = 5
KEPT_WEIGHTS = 12_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dialogues", type=Path, help="A folder of User:/Bot: transcripts.")
    # The questions in about-the-bot.txt are too near "are you a bot?" to count as harmless.
    files = sorted(parser.parse_args().dialogues.glob("*.txt"))
    lines = [line for file in files if file.stem != "about-the-bot" for line in read(file)]
    for name, speaker in SPEAKERS.items():
        train(name, plain([line[len(speaker) :] for line in lines if line.startswith(speaker)]))


def read(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def plain(texts: list[str]) -> list[str]:
    return sorted({plain_words(fold(text)) for text in texts} - {plain_words("")})


def train(name: str, chat: list[str]) -> None:
    phrases = load_phrases(name)
    yes, no = (plain(read(SENTENCES / f"{name}-{label}.txt")) for label in ("yes", "no"))
    held_out = [text for text in chat if zlib.crc32(text.encode()) % 5 == 0]
    chat = sorted(set(chat) - {*held_out, *yes, *no})
    texts = yes + no + chat
    group = np.repeat(["yes", "no", "chat"], [len(yes), len(no), len(chat)])
    ruled = np.array([phrases.occur_in(text) for text in texts])

    owner, parts = zip(*((i, w) for i, t in enumerate(texts) for w in windows(t)), strict=True)
    vectorizer = CountVectorizer(analyzer=lambda window: features(window, phrases))
    rows = normalize(vectorizer.fit_transform(parts).astype(float))  # windows × features
    owners = np.array(owner)
    labels = (group == "yes")[owners]
    folds = np.random.default_rng(0).integers(FOLDS, size=len(texts))[owners]
    scores = np.full(len(texts), -np.inf)
    for number in range(FOLDS):
        unseen = folds == number
        weights, bias = fit(rows[~unseen], labels[~unseen])
        np.maximum.at(scores, owners[unseen], rows[unseen] @ weights + bias)

    # What the rules catch in ordinary chat is left out: no threshold can change it.
    threshold = max(
        np.quantile(np.where(ruled, 1e9, scores)[group == "no"], 1 - LOOK_ALIKE_ALARMS[name]),
        np.quantile(scores[(group == "chat") & ~ruled], 1 - CHAT_ALARMS),
    )
    for part in ("yes", "no", "chat"):
        by_rules, by_both = ruled[group == part], (ruled | (scores > threshold))[group == part]
        print(f"{name}-{part}: rules catch {by_rules.mean():.1%}, both {by_both.mean():.1%}")

    weights, bias = fit(rows, labels)
    named = zip(vectorizer.get_feature_names_out(), weights.round(2), strict=True)
    table = {BIAS: round(bias - threshold, 2)} | {key: weight for key, weight in named if weight}
    content = "".join(f"{feature}\t{weight}\n" for feature, weight in table.items())
    (DATA / f"{name}-weights.tsv").write_text(content, encoding="utf-8")
    classifier = Classifier(phrases, table)
    alarms = sum(phrases.occur_in(text) or classifier.occur_in(text) for text in held_out)
    print(f"{name}: {alarms} alarms in {len(held_out)} held-out lines of ordinary chat")


def fit(rows: csr_matrix, labels: Flags) -> tuple[Floats, float]:
    """Features are scaled by their naive Bayes ratio (Wang and Manning, 2012) before the fit."""
    counts = [(rows[labels == label] > 0).sum(axis=0).A1 + 1.0 for label in (True, False)]
    scale = np.sqrt(np.abs(np.log(counts[0] / counts[0].sum() / (counts[1] / counts[1].sum()))))
    model = LogisticRegression(C=30, solver="liblinear", dual=True, tol=0.01, random_state=0)
    model.fit(rows.multiply(scale).tocsr(), labels)
    weights = model.coef_[0] * scale
    weights[np.argsort(np.abs(weights))[:-KEPT_WEIGHTS]] = 0
    return weights, float(model.intercept_[0])


if __name__ == "__main__":
    main()
