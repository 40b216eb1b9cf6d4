"""Trains the segmenter on dialogues whose boundaries are known."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch

from corpus_tools.segmentation.documents import Document, is_short, title_key
from corpus_tools.segmentation.learned.features import Turns, pace
from corpus_tools.segmentation.learned.network import Batch, Network
from corpus_tools.segmentation.learned.segmenter import SegmenterModel
from corpus_tools.segmentation.learned.vocabulary import fit_vocabulary
from corpus_tools.segmentation.options import Style
from corpus_tools.segmentation.texttiling import Ints
from corpus_tools.segmentation.tokens import tokenize

BATCH_TURNS = 512
LEARNING_RATE = 0.007
# Each epoch leaves out other dialogues, so that the rest meet new neighbours.
KEPT_SHARE = 0.75


def train_segmenter(
    films: Sequence[Document],
    scripts: Sequence[Document],
    *,
    epochs: int,
    seed: int,
    report: Callable[[str], None],
) -> SegmenterModel:
    """`films` are cut into conversations. `scripts` are cut into scenes, and may be empty."""
    tokens = [[tokenize(text) for text in document.texts] for document in (*films, *scripts)]
    # Episodes of one show would vote its names into the vocabulary.
    vocabulary = fit_vocabulary(tokens[: len(films)])
    turns = vocabulary.encode([turn for document in tokens for turn in document])
    spans = _spans_by_style(films, scripts)
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = Network(len(vocabulary.cues))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        drawn = [
            batch
            for style, dialogues in spans.items()
            for batch in batches(turns, _some(dialogues, rng), style)
        ]
        losses = []
        for step, index in enumerate(rng.permutation(len(drawn))):
            optimizer.param_groups[0]["lr"] = _rate((epoch + (step + 0.5) / len(drawn)) / epochs)
            losses.append(_step(network, optimizer, drawn[index]))
        report(f"epoch {epoch + 1} of {epochs}: loss {np.mean(losses):.3f}")
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    titles = sorted({title_key(document.title) for document in (*films, *scripts)})
    return SegmenterModel(vocabulary, weights, list(spans), titles)


def batches(turns: Turns, spans: Ints, style: Style) -> Iterator[Batch]:
    """Sets the dialogues at `spans` end to end, and deals them out whole."""
    sizes = spans[:, 1] - spans[:, 0]
    stream = turns.take(np.concatenate([np.arange(*span) for span in spans]))
    context = stream.context()
    opened = np.repeat(sizes.cumsum() - sizes, sizes)  # where each turn's dialogue opened
    for first, last in pairwise(np.unique([*opened[::BATCH_TURNS], len(opened) - 1])):
        rows = slice(first, last + 1)  # with the next batch's first turn, which is a boundary
        cues, starts = stream.cues[rows], opened[rows] - first
        stops = np.arange(1, len(starts))
        arrays = (
            *(cues.indices, cues.indptr[:-1], cues.data),
            *(context[rows], starts[:-1], pace(stream.lengths[rows], starts[:-1], stops)),
            starts[1:] == stops,
        )
        yield Batch(style, *map(torch.from_numpy, arrays))


def _spans_by_style(films: Sequence[Document], scripts: Sequence[Document]) -> dict[Style, Ints]:
    """Each style's dialogues, as (start, stop) among the turns of all the documents."""
    spans: dict[Style, list[tuple[int, int]]] = {style: [] for style in Style}
    offset = 0
    for number, document in enumerate((*films, *scripts)):
        for start, stop in document.spans:
            styles = [Style.CONVERSATION if number < len(films) else Style.SCENE]
            if number < len(films) and is_short(document.texts[start:stop]):
                styles.append(Style.SHORT)
            for style in styles:
                spans[style].append((offset + start, offset + stop))
        offset += len(document.texts)
    return {style: np.array(found) for style, found in spans.items() if found}


def _some(spans: Ints, rng: np.random.Generator) -> Ints:
    kept = rng.permutation(len(spans))[: round(KEPT_SHARE * len(spans))]
    return spans[np.sort(kept)]


def _rate(progress: float) -> float:
    """Warms up over the first tenth of training, then falls along a cosine."""
    return LEARNING_RATE * min(1, 10 * progress) * float(1 + np.cos(np.pi * progress)) / 2


def _step(network: Network, optimizer: torch.optim.Optimizer, batch: Batch) -> float:
    loss = network.loss(batch)
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
    return loss.item()
