"""Train the one hidden layer of a head axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polar_stream.axes.scorers.head import Layers
from polar_stream.embedding.building.extra import needs_torch

with needs_torch("the recipe"):
    import torch

BATCH = 256


class Group(NamedTuple):
    """Posts of one kind. Each batch takes from the groups in proportion to their weights, whatever their sizes."""

    features: np.ndarray
    positive: bool
    weight: float


def train(groups: Sequence[Group], steps: int, units: int = 128, noise: float = 0.5, decay: float = 0.3) -> Layers:
    """Noise on the standardised inputs keeps the layer from learning single posts, and the quirks of int8."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    inputs = torch.from_numpy(np.concatenate([group.features for group in groups]))
    sizes = torch.tensor([len(group.features) for group in groups])
    truth = torch.tensor([float(group.positive) for group in groups]).repeat_interleave(sizes)
    chances = (torch.tensor([group.weight for group in groups]) / sizes).repeat_interleave(sizes)
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-6
    inputs.sub_(mean).div_(spread)
    hidden, output = torch.nn.Linear(inputs.shape[1], units), torch.nn.Linear(units, 1)
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), torch.nn.Dropout(0.2), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=steps, pct_start=0.1)
    jitter = noise * torch.randn(16 * BATCH, inputs.shape[1])  # drawing it afresh would take most of the time
    for rows in torch.multinomial(chances, steps * BATCH, replacement=True).view(steps, BATCH):
        logits = network(inputs[rows] + jitter[torch.randint(len(jitter), (BATCH,))])[:, 0]
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, truth[rows]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        weights = hidden.weight / spread
        bias = hidden.bias - weights @ mean
        return Layers(weights.T.contiguous().numpy(), bias.numpy(), output.weight[0].numpy(), output.bias.item())
