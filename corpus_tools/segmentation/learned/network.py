"""The segmenter's network in torch, for training. `segmenter.py` runs the same layers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpus_tools.segmentation.learned.features import CONTEXT_FEATURES
from corpus_tools.segmentation.learned.segmenter import DILATIONS, DISTANCES
from corpus_tools.segmentation.options import Style

CUE_DIMENSIONS = 48
HIDDEN = 64
# There are only some 40,000 boundaries to learn from, and the cue table soon memorises them.
CUE_DROPOUT = 0.65
DROPOUT = 0.3
BOUNDARY_WEIGHT = 0.5
REPLY_WEIGHT = 0.4


class Batch(NamedTuple):
    """Consecutive turns. The last three fields have a row for every turn but the first."""

    style: Style
    cues: Tensor
    cue_offsets: Tensor
    cue_weights: Tensor
    context: Tensor  # (turns, CONTEXT_FEATURES)
    starts: Tensor  # where the previous turn's dialogue opened
    pace: Tensor
    opens: Tensor  # whether this turn opens a new dialogue


class Network(nn.Module):
    def __init__(self, cues: int) -> None:
        super().__init__()
        self.cues = nn.EmbeddingBag(cues, CUE_DIMENSIONS, mode="sum")
        self.styles = nn.Embedding(len(Style), HIDDEN)
        self.mix = nn.Linear(CUE_DIMENSIONS + CONTEXT_FEATURES, HIDDEN)
        self.layers = nn.ModuleList(nn.Linear(3 * HIDDEN, HIDDEN) for _ in DILATIONS)
        self.start, self.stop = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.distances = nn.Embedding(DISTANCES, HIDDEN)
        self.out = nn.Linear(HIDDEN, 1)
        self.priors = nn.ModuleDict(
            {s.value: nn.Sequential(nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, 1)) for s in Style}
        )
        # Heads for the two side tasks of training.
        self.boundary = nn.Linear(HIDDEN, 1)
        self.prompt, self.reply = nn.Linear(CUE_DIMENSIONS, 32), nn.Linear(CUE_DIMENSIONS, 32)
        nn.init.normal_(self.cues.weight, std=0.02)
        nn.init.normal_(self.styles.weight, std=0.1)
        nn.init.normal_(self.distances.weight, std=0.1)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Hazard logits for all turns but the first, and every turn's state and wording."""
        weights = functional.dropout(batch.cue_weights, CUE_DROPOUT, self.training)
        wording = self.cues(batch.cues, batch.cue_offsets, weights)
        states = self.mix(torch.hstack([wording, batch.context]))
        states = states + self.styles.weight[list(Style).index(batch.style)]
        for layer, step in zip(self.layers, DILATIONS, strict=True):
            active = functional.dropout(states.relu(), DROPOUT, self.training)
            padded = functional.pad(active, (0, 0, step, step))
            window = torch.hstack([padded[: -2 * step], padded[step:-step], padded[2 * step :]])
            states = states + layer(window)
        distances = (torch.arange(1, len(states)) - batch.starts).clamp(max=DISTANCES - 1)
        hidden = (
            self.stop(states[1:]) + self.start(states)[batch.starts] + self.distances(distances)
        )
        logits = self.out(hidden.relu()) + self.priors[batch.style](batch.pace)
        return logits[:, 0], states, wording

    def loss(self, batch: Batch) -> Tensor:
        """The hazards' loss, plus spotting a boundary unaided and picking each turn's reply."""
        logits, states, wording = self(batch)
        truth, goes_on = batch.opens.float(), ~batch.opens
        hazard = functional.binary_cross_entropy_with_logits(logits, truth)
        boundary = functional.binary_cross_entropy_with_logits(
            self.boundary(states[1:])[:, 0], truth
        )
        matches = self.prompt(wording[:-1][goes_on]) @ self.reply(wording[1:][goes_on]).T
        reply = functional.cross_entropy(matches, torch.arange(len(matches)), reduction="sum")
        return hazard + BOUNDARY_WEIGHT * boundary + REPLY_WEIGHT * reply / max(1, len(matches))
