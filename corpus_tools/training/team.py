"""The processes that train together: one, or those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import torch
from joblib import cpu_count
from torch import distributed, nn


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share_weights(self, network: nn.Module) -> None:
        """Give every process the leader's starting weights."""
        for parameter in network.parameters() if self.size > 1 else ():
            distributed.broadcast(parameter.data, src=0)

    def average_gradients(self, network: nn.Module) -> None:
        """In one message. A weight that this process's batch did not use counts as zero."""
        if self.size == 1:
            return
        weights = list(network.parameters())
        parts = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
        flat = torch.cat([part.flatten() for part in parts]) / self.size
        distributed.all_reduce(flat)
        for weight, part in zip(weights, flat.split([w.numel() for w in weights]), strict=True):
            weight.grad = part.view_as(weight)

    def total(self, count: int) -> int:
        return int(self._sum(count))

    def leaders(self, value: float) -> float:
        """The leader's value. All must agree on the time, or they would stop at different steps."""
        return self._sum(value if self.leads else 0.0)

    def wait(self) -> None:
        self._sum(0)

    def mixed_precision(self) -> AbstractContextManager[object]:
        """bfloat16 where the hardware multiplies it natively; elsewhere it is slower."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = torch.cpu._is_avx512_bf16_supported()
        autocast: AbstractContextManager[object]
        autocast = torch.autocast(self.device.type, torch.bfloat16, enabled=native)
        return autocast

    def _sum(self, value: float) -> float:
        if self.size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.all_reduce(tensor)
        return tensor.item()


@contextmanager
def assemble_team() -> Iterator[Team]:
    local_rank = int(os.environ.get("LOCAL_RANK", 0))
    device = torch.device(f"cuda:{local_rank}" if torch.cuda.is_available() else "cpu")
    torch.set_num_threads(min(torch.get_num_threads(), cpu_count()))
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
