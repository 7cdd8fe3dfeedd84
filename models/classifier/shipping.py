"""Train the networks that ship, and write what changed in them."""

import numpy as np
import torch

from models.classifier.drawing import drawn
from models.classifier.lessons import Lesson
from models.classifier.network import Tuned
from models.classifier.training import Plan, train, tuned
from polar_stream.embedding.classifier import differences
from polar_stream.embedding.classifier.shape import ENGLISH, MULTILINGUAL

PLANS = (
    Plan(ENGLISH, 300_000, 1.5e-4, word_rate=4e-4, meaning=3),
    Plan(MULTILINGUAL, 18_000, 1.2e-4, frozen=4),
)
_MENDING = 0.03  # of the lessons are met after each rounding
_MENDING_RATE = 3e-5


def write(lessons: list[Lesson], plan: Plan) -> None:
    """One part after another is rounded to what the file can hold, and the rest then learns to make up for that."""
    chosen = drawn(lessons, plan.posts, plan.base == MULTILINGUAL)
    kept = round(_MENDING * len(chosen))
    network, base = tuned(chosen[3 * kept :], plan), Tuned(plan.base).bert.state_dict()
    names = {weight: name for name, weight in network.bert.named_parameters() if weight.requires_grad}
    layers, changes = network.bert.encoder.layer, {}

    def change(weight: torch.Tensor) -> np.ndarray:
        return (weight - base[names[weight]]).detach().cpu().numpy()

    for at, part in enumerate((network.bert.embeddings, layers[: len(layers) // 2], layers[len(layers) // 2 :])):
        for matrix in (weight for weight in part.parameters() if weight in names and weight.ndim > 1):
            changes[name := names[matrix]] = change(matrix)
            levels, step = differences.rounded(name, changes[name])
            matrix.requires_grad_(False).copy_(base[name] + torch.tensor(levels * step).to(matrix))
        train(network, chosen[at * kept :][:kept], plan, [(network.parameters(), _MENDING_RATE)])
    changes |= {name: change(weight) for weight, name in names.items() if weight.ndim == 1}
    heads = network.heads.named_parameters("heads")
    changes |= {name: weight.detach().cpu().numpy() for name, weight in heads if not name.startswith(_unused(plan))}
    differences.write(changes, plan.base.differences)


def _unused(plan: Plan) -> str:
    return "heads.2" if plan.base.exit else "heads.0"
