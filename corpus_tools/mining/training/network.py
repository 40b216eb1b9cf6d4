"""The turn network: reads both sides of each boundary, then the film in both directions.

It is kept to about 120,000 multiplications a sentence, so that mining costs less than reading.
"""

import io
import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from corpus_tools.mining.features import HEAD, NOTHING, RESERVED, TAIL, Features
from corpus_tools.mining.turn_model import FORMAT, FORMAT_KEY, Link

FIRST, LAST = 4, 3  # tokens at the ends of a sentence, whose place matters
EMBED, WIDTH, MEMORY = 32, 80, 40


class TurnNetwork(nn.Module):
    def __init__(self, words: int, wording: int, layout: int) -> None:
        super().__init__()
        self.layout_width = layout
        self.embedding = nn.Embedding(RESERVED + words, EMBED, padding_idx=NOTHING)
        nn.init.normal_(self.embedding.weight[1:], std=0.1)
        self.sentence = nn.Linear((FIRST + LAST + 2) * EMBED + wording, WIDTH)
        self.as_first, self.as_second = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.pair = nn.Linear(2 * WIDTH, WIDTH)
        self.layout = nn.Sequential(nn.Linear(layout, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.context = nn.LSTM(WIDTH, MEMORY, batch_first=True, bidirectional=True)
        self.link = nn.Sequential(
            nn.Linear(WIDTH + 2 * MEMORY, WIDTH), nn.ReLU(), nn.Linear(WIDTH, len(Link))
        )
        self.dropout = nn.Dropout(0.15)

    def learn_wording(self, learn: bool) -> None:
        for part in (self.embedding, self.sentence, self.as_first, self.as_second, self.pair):
            part.requires_grad_(learn)

    def forward(self, tokens: Tensor, wording: Tensor, layout: Tensor) -> Tensor:
        """(batch, sentences, Link) logits. An all-zero layout means that only text is known."""
        words = self.embedding(tokens)  # (batch, sentences, HEAD + TAIL, embed)
        edges = torch.cat([words[:, :, :FIRST], words[:, :, -LAST:]], dim=2).flatten(2)
        bags = [words[:, :, :HEAD].sum(2) / 2, words[:, :, -TAIL:].sum(2) / 2]
        sentences = self.dropout(self.sentence(torch.cat([edges, *bags, wording], dim=2)).relu())
        first, second = self.as_first(sentences), self.as_second(sentences)
        first = torch.cat([torch.zeros_like(first[:, :1]), first[:, :-1]], dim=1)
        pairs = self.pair(torch.cat([(first + second).relu(), first * second], dim=2))
        boundaries = self.dropout((pairs + self.layout(layout)).relu())
        logits: Tensor = self.link(torch.cat([boundaries, self.context(boundaries)[0]], dim=2))
        return logits


class _Probabilities(nn.Module):
    def __init__(self, network: TurnNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, wording: Tensor, layout: Tensor) -> Tensor:
        return torch.softmax(self.network(tokens, wording, layout), dim=2)


def export(network: TurnNetwork, words: Sequence[str], example: Features, path: Path) -> None:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about LSTMs with other batch sizes than the 1 used here
        torch.onnx.export(
            _Probabilities(network).eval(),
            tuple(torch.from_numpy(rows)[None] for rows in example),
            graph,  # type: ignore[arg-type]
            input_names=list(Features._fields),
            output_names=["links"],
            dynamic_axes={name: {1: "sentences"} for name in (*Features._fields, "links")},
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT), "words": json.dumps(list(words))})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
