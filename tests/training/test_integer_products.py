import numpy as np
import pytest
import torch

from subtext_models.networks.transformer import LowRankLinear


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_training_step_agrees_with_exact_arithmetic(seed, bfloat16):
    if bfloat16 and not torch.cpu._is_avx512_bf16_supported():
        pytest.skip("training uses bfloat16 only where the processor has it")
    torch.manual_seed(seed)
    layer = LowRankLinear(np.random.default_rng(seed).normal(size=(96, 64)).astype("f"), rank=4)
    torch.nn.init.normal_(layer.up)
    # Rows of very different sizes, which one scale for all of them would ruin.
    x = (torch.randn(20, 64) * torch.logspace(-2, 2, 20)[:, None]).requires_grad_()
    pull, leaves = torch.randn(20, 96), (x, layer.down, layer.up)
    exact = x @ (layer.weight + layer.up @ layer.down).T
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        ours = layer(x).float()
    expected = [exact, *torch.autograd.grad(exact, leaves, pull)]
    found = [ours, *torch.autograd.grad(ours, leaves, pull)]
    for got, wanted in zip(found, expected, strict=True):
        assert ((got - wanted).norm(dim=1) / wanted.norm(dim=1)).median() < 0.03
