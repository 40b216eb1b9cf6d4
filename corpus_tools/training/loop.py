"""The one training loop: a budget, a schedule, checkpoints, and any number of processes."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn

from corpus_tools.errors import InputError
from corpus_tools.training.data import Data
from corpus_tools.training.family import Family, Planned
from corpus_tools.training.options import Options
from corpus_tools.training.state import read_checkpoint, write_checkpoint
from corpus_tools.training.team import Team
from subtext_models.networks.affect import Predictions, loss_weights

WARM_UP = 0.03  # shares of the budget
COOL_DOWN = 0.6
CHECKPOINT_SECONDS = 60
VALIDATION_SECONDS = 240


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0  # within the epoch
    tokens: int = 0
    seconds: float = 0.0
    done: float = 0.0  # share of the budget
    loss: float = math.nan
    perplexity: float = math.nan


class Trainer:
    def __init__(self, family: Family, options: Options, data: Data, team: Team) -> None:
        self.family, self.options, self.data, self.team = family, options, data, team
        self.network = family.network.to(team.device)
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(),
            options.learning_rate,
            betas=(0.9, 0.999 if options.steady else 0.98),
            weight_decay=0.0 if options.steady else 0.01,
            fused=True,
        )
        self.token_affect = torch.from_numpy(family.vocabulary.affect).to(team.device)
        self.progress = Progress()

    def restore(self, state: Path) -> None:
        saved = read_checkpoint(state)
        self.network.load_state_dict(saved["network"])
        self.optimizer.load_state_dict(saved["optimizer"])
        self.progress = Progress(**saved["progress"])

    def save(self, state: Path) -> None:
        if self.team.leads:
            saved = {
                "network": self.network.state_dict(),
                "optimizer": self.optimizer.state_dict(),
                "progress": asdict(self.progress),
            }
            write_checkpoint(state, saved)

    def train(self, state: Path, show: Callable[[Progress], None]) -> Progress:
        progress = self.progress
        self.team.share_weights(self.network)
        if not progress.tokens:
            self.validate()
            self.save(state)
        saved_at = validated_at = progress.seconds
        started = time.monotonic() - progress.seconds
        for planned in self._due():
            tokens = self.learn(planned)
            progress.tokens += self.team.total(tokens)
            # Early checks come sooner, so that a short run shows some too.
            if progress.seconds - validated_at >= min(VALIDATION_SECONDS, 45 + validated_at):
                validated_at = progress.seconds
                self.validate()
            progress.seconds = self.team.leaders(time.monotonic() - started)
            if progress.seconds - saved_at >= CHECKPOINT_SECONDS:
                saved_at = progress.seconds
                self.save(state)
            show(progress)
        self.validate()
        self.save(state)
        return progress

    def learn(self, planned: Planned) -> int:
        """Take one step and return how many tokens it spent."""
        batch, progress = planned(self.team.device), self.progress
        torch.manual_seed(hash((self.options.seed, progress.epoch, progress.batch, self.team.rank)))
        with self.team.mixed_precision():
            predictions: Predictions = self.network.train()(batch.inputs)
        surprise = predictions.surprise()
        weights = loss_weights(predictions.affect, self.token_affect, self.options.delta)
        torch.autograd.backward((weights * surprise).mean())
        self.team.average_gradients(self.network)
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            raise InputError("training diverged; try a lower --learning-rate")
        self.optimizer.param_groups[0]["lr"] = self.options.learning_rate * self._schedule()
        self.optimizer.step()
        self.optimizer.zero_grad()
        loss = surprise.mean().item()
        progress.loss = loss if math.isnan(progress.loss) else 0.95 * progress.loss + 0.05 * loss
        return batch.tokens

    @torch.no_grad()
    def validate(self) -> None:
        """Unweighted perplexity of the held-out replies."""
        surprises: list[Tensor] = []
        for planned in self.family.plan_validation(self.data):
            with self.team.mixed_precision():
                surprises.append(self.network.eval()(planned(self.team.device).inputs).surprise())
        self.progress.perplexity = torch.cat(surprises).mean().exp().item()

    def _schedule(self) -> float:
        done = self.progress.done
        rate = min(1.0, 0.05 + done / WARM_UP, 0.02 + (1 - done) / COOL_DOWN)
        return 1.0 if self.options.steady else rate

    def _due(self) -> Iterator[Planned]:
        """This process's batches from where the run stands, until the budget is spent."""
        progress, team = self.progress, self.team
        while progress.epoch < self.options.epochs:
            plan = self.family.plan_epoch(self.data, progress.epoch)
            # Every process must take equally many steps, so the last ones may wrap around.
            for first in islice(range(0, len(plan), team.size), progress.batch, None):
                progress.done = self._spent(progress.epoch + first / len(plan))
                if progress.done >= 1:
                    return
                progress.batch += 1
                yield plan[(first + team.rank) % len(plan)]
            progress.epoch, progress.batch = progress.epoch + 1, 0
        progress.done = 1.0

    def _spent(self, epochs: float) -> float:
        options, progress = self.options, self.progress
        return max(
            epochs / options.epochs,
            progress.seconds / 60 / (options.minutes or math.inf),
            progress.tokens / (options.tokens or math.inf),
        )
