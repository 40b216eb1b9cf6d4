"""Every recurrent reply model, as one network that reads turns and then writes one.

`read` and `write` are exported as they are, so serving runs the very code that was trained.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from subtext_models.networks.affect import Predictions, attention_bias
from subtext_models.recurrent.settings import RecurrentSettings
from subtext_models.recurrent.source import END, PAD, Direction
from subtext_models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Exchanges:
    """Sources with equally many stretches, and their targets, all padded on the right."""

    direction: Direction
    sources: list[tuple[Tensor, Tensor]]  # ids [batch, source] and salience [batch, source, 3]
    targets: Tensor  # [batch, target], each closed by END
    affect: Tensor  # [batch, target, 3]


class Reading(NamedTuple):
    state: Tensor  # [layers, batch, hidden]; an LSTM's cells follow its hidden states
    memory: Tensor  # [batch, source, hidden]; for HRED, the context alone
    bias: Tensor  # [batch, source]
    context: Tensor  # [batch, hidden], carried from turn to turn


class RecurrentNetwork(nn.Module):
    token_affect: Tensor

    def __init__(self, settings: RecurrentSettings, vocabulary: Vocabulary, dropout: float) -> None:
        super().__init__()
        self.settings = settings
        architecture, hidden, layers = settings.architecture, settings.hidden, settings.layers
        affect = settings.affect_embedding * torch.from_numpy(vocabulary.affect)
        self.register_buffer("token_affect", affect, persistent=False)
        self.embedding = nn.Parameter(torch.randn(len(vocabulary), settings.embedding) * 0.1)
        self.dropout = nn.Dropout(dropout)
        cell = nn.GRU if settings.cell == "gru" else nn.LSTM
        inputs = settings.embedding + (3 if settings.affect_embedding else 0)
        both_ways = architecture == "bihred"
        self.encoder = cell(inputs, hidden, layers, batch_first=True, bidirectional=both_ways)
        if settings.hierarchical:
            self.context = nn.GRUCell(hidden * (1 + both_ways), hidden)
            self.bridge = nn.Linear(hidden, hidden * layers * (1 + (cell is nn.LSTM)))
            inputs += hidden
        flat = architecture == "rnn"
        self.decoder = self.encoder if flat else cell(inputs, hidden, layers, batch_first=True)
        self.attends = architecture == "seq2seq"
        self.modifier = nn.Parameter(torch.zeros(settings.embedding, 3))
        self.combine = nn.Linear(hidden * (1 + self.attends), settings.embedding)
        # Starting from the unigram distribution saves the first few hundred steps.
        prior = torch.from_numpy(vocabulary.frequency) + 1e-7
        prior[END] = 0.1
        self.output_bias = nn.Parameter(prior.log())

    def forward(self, batch: Exchanges) -> Predictions:
        context = self.embedding.new_zeros(len(batch.targets), self.settings.hidden)
        for ids, salience in batch.sources:
            state, memory, bias, context = self.read(ids, salience, context, (ids != PAD).sum(1))
        inputs = torch.cat([torch.full_like(batch.targets[:, :1], END), batch.targets[:, :-1]], 1)
        features, _ = self._decode(inputs, state, memory, bias)
        real = batch.targets != PAD
        return Predictions(self._logits(features[real]), batch.targets[real], batch.affect[real])

    def read(
        self, ids: Tensor, salience: Tensor, context: Tensor, lengths: Tensor | None = None
    ) -> Reading:
        memory, state = self._recur(self.encoder, self._embed(ids), None, lengths)
        if not self.settings.hierarchical:
            bias = attention_bias(salience, self._look_up(ids), self.modifier)
            return Reading(state, memory, bias.masked_fill(ids == PAD, -torch.inf), context)
        directions = 1 + self.encoder.bidirectional
        top = [state[directions * (self.settings.layers - 1) + i] for i in range(directions)]
        context = self.context(torch.cat(top, dim=1), context)
        start = torch.tanh(self.bridge(context)).split(self.settings.hidden, dim=1)
        return Reading(torch.stack(start), context[:, None], context[:, :1] * 0, context)

    def write(self, ids: Tensor, state: Tensor, memory: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
        """Log-probabilities [batch, tokens, vocabulary] after each of `ids`, and the new state."""
        features, state = self._decode(ids, state, memory, bias)
        return self._logits(features).log_softmax(-1), state

    def _decode(
        self, ids: Tensor, state: Tensor, memory: Tensor, bias: Tensor
    ) -> tuple[Tensor, ...]:
        x = self._embed(ids)
        if self.settings.hierarchical:
            x = torch.cat([x, memory.expand(-1, x.shape[1], -1)], dim=2)
        features, state = self._recur(self.decoder, x, state, None)
        if self.attends:
            energy = features @ memory.transpose(1, 2) + bias[:, None]  # [batch, target, source]
            features = torch.cat([energy.softmax(-1) @ memory, features], dim=2)
        return features, state

    def _logits(self, features: Tensor) -> Tensor:
        combined = torch.tanh(self.combine(self.dropout(features)))
        return nn.functional.linear(combined, self.embedding, self.output_bias)

    def _look_up(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.embedding)

    def _embed(self, ids: Tensor) -> Tensor:
        x: Tensor = self.dropout(self._look_up(ids))
        return torch.cat([x, self.token_affect[ids]], 2) if self.settings.affect_embedding else x

    def _recur(
        self, cell: nn.Module, x: Tensor, state: Tensor | None, lengths: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        lstm, layers = self.settings.cell == "lstm", self.settings.layers
        start = (state[:layers], state[layers:]) if lstm and state is not None else state
        if lengths is None or bool((lengths == x.shape[1]).all()):
            outputs, end = cell(x, start)
        else:
            packed, end = cell(pack_padded_sequence(x, lengths.cpu(), True, False), start)
            outputs, _ = pad_packed_sequence(packed, batch_first=True)
        return outputs, torch.cat(end) if lstm else end


class BothDirections(nn.Module):
    """The network for p(T|S) and, unless that one serves both, another for p(S|T)."""

    def __init__(self, settings: RecurrentSettings, vocabulary: Vocabulary, dropout: float) -> None:
        super().__init__()
        count = 2 if settings.backward == "separate" else 1
        self.networks = [RecurrentNetwork(settings, vocabulary, dropout) for _ in range(count)]
        self.registered = nn.ModuleList(self.networks)

    def forward(self, batch: Exchanges) -> Predictions:
        predictions: Predictions = self.networks[-1 if batch.direction == "backward" else 0](batch)
        return predictions
