"""How a mood steers the search, and how well each finished reply fits it."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from subtext_models.arrays import Floats
from subtext_models.lexicon import CLIP_HIGH, CLIP_LOW, NEUTRAL, Lexicon
from subtext_models.vocabulary import Vocabulary
from subtext_plugins.respond.feeling import intensity, read_feeling
from subtext_plugins.respond.settings import Vad

STEERING = 0.9
TELLING_LETTERS = 5
JOYFUL, RESTRAINT = 1.7, 3.0
# The network understands "I got the job" where a lexicon cannot, so its replies' own feeling
# counts for more than the words of the message.
TRUST_IN_REPLIES = 0.7


def token_affect(vocabulary: Vocabulary) -> Floats:
    """[vocabulary, 3]. The start of a longer word, such as "congrat", counts as that word."""
    affect, lexicon = vocabulary.affect.copy(), vocabulary.lexicon
    rated = sorted(entry.word for entry in lexicon.entries() if entry.origin == "rated")
    for token in np.flatnonzero(vocabulary.frequency):
        piece = vocabulary.pieces[token].lower()
        if (
            len(piece) > TELLING_LETTERS
            and piece[0] == " "
            and not lexicon.rating(start := piece[1:])
        ):
            begun = rated[bisect_left(rated, start) : bisect_left(rated, start + "\uffff")]
            affect[token] = np.mean([lexicon.offset(word) for word in begun], 0) if begun else 0
    return affect


def steering(affect: Floats, target: Vad) -> Floats:
    """For offsets [n, 3]: how much nearer to the target each is than a neutral word."""
    goal = np.clip(target, CLIP_LOW, CLIP_HIGH) - NEUTRAL
    nearer = np.linalg.norm(goal) - np.linalg.norm(affect - goal, axis=1)
    return np.asarray(STEERING * nearer, np.float32)


def restraint(affect: Floats) -> Floats:
    """A bias against joyful words, for bad news that a small network would congratulate on."""
    return np.where(affect[:, 0] >= JOYFUL, -RESTRAINT, 0).astype(np.float32)


def fit_to_target(lexicon: Lexicon, replies: Sequence[str], target: Vad) -> Floats:
    pulls = [steering(lexicon.offsets(reply), target) for reply in replies]
    return np.array([pull.sum() / max(1, len(pull)) ** 0.25 for pull in pulls], np.float32)


def fit_to_message(
    lexicon: Lexicon, replies: Sequence[str], scores: Floats, message: str
) -> Floats:
    """Joy fits good news, sympathy fits bad news and calm fits anger; stronger is better."""
    user = read_feeling(lexicon, message)
    valence, arousal, _ = np.array([read_feeling(lexicon, reply) for reply in replies]).T
    belief = np.exp((scores - scores.max()) / 2)
    news = TRUST_IN_REPLIES * np.average(valence, weights=belief)
    news += (1 - TRUST_IN_REPLIES) * user.valence
    if user.angry and news < 0.5:
        return np.asarray(-arousal / 2, np.float32)
    strength = np.array([intensity(lexicon, reply) for reply in replies])
    return np.asarray(np.clip(news, -1, 1) * valence + strength / 2, np.float32)
