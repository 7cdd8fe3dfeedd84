"""Tune the model on the authors' posts: masked language modelling plus alignment."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from polar_stream.errors import PolarError
from polar_stream.research.study.batches import Example, balanced, masked
from polar_stream.research.study.model import AuthorModel
from polar_stream.research.study.recipe import Recipe
from polar_stream.research.study.timelines import Timeline

log = logging.getLogger(__name__)

WARM_UP = 0.03  # of the steps
PASS_TOKENS = 2048  # a batch runs in passes of this many, which bounds memory and leaves its gradient as it is


class Epoch(NamedTuple):
    posts: int
    mlm_loss: float
    alignment_loss: float


def train(model: AuthorModel, timelines: Sequence[Timeline], recipe: Recipe) -> Iterator[Epoch]:
    """Yields after each epoch."""
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)
    counts = [len(timeline.posts) for timeline in timelines]
    posts = sum(min(count, recipe.posts_per_epoch) for count in counts)
    steps = recipe.epochs * -(-posts // recipe.batch_size)
    optimizer = _optimizer(model, recipe)
    schedule = get_linear_schedule_with_warmup(optimizer, int(WARM_UP * steps), steps)
    model.network.train()
    with tqdm(total=recipe.epochs * posts, unit=" posts", disable=None, leave=False) as bar:
        for number in range(recipe.epochs):
            model.freeze_backbone(number < recipe.frozen_epochs)
            losses = []
            for rows in balanced(counts, recipe, rng):
                examples = [
                    masked(author, timelines[author].posts[post][1], model.vocabulary, recipe, rng)
                    for author, post in rows.tolist()
                ]
                losses.append(add_gradients(model, examples, recipe.alignment))
                if not torch.nn.utils.clip_grad_norm_(model.network.parameters(), 1.0).isfinite():
                    raise PolarError(f"training diverged in epoch {number + 1}; lower --learning-rate")
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                bar.update(len(rows))
            epoch = Epoch(posts, *np.mean(losses, axis=0).tolist())
            log.info("epoch %d of %d: %d posts, MLM loss %.3f, alignment loss %.3f", number + 1, recipe.epochs, *epoch)
            yield epoch


def add_gradients(model: AuthorModel, examples: Sequence[Example], weight: float) -> tuple[float, float]:
    """Of one batch's loss. Returns its two terms, before the alignment's `weight`."""
    asked = sum(int(example.asked.sum()) for example in examples)
    mlm = 0.0
    for part in _passes(examples):
        loss = model.mlm_loss(part) / asked
        loss.backward()
        mlm += loss.item()
    alignment = model.alignment_loss(examples)
    (weight * alignment).backward()
    return mlm, alignment.item()


def _passes(examples: Sequence[Example]) -> Iterator[list[Example]]:
    part: list[Example] = []
    tokens = 0
    for example in sorted(examples, key=lambda example: len(example.ids)):
        if part and tokens + len(example.ids) > PASS_TOKENS:
            yield part
            part, tokens = [], 0
        part.append(example)
        tokens += len(example.ids)
    yield part


def _optimizer(model: AuthorModel, recipe: Recipe) -> torch.optim.Optimizer:
    """As the paper's code sets it up. Biases and normalisation weights do not decay."""
    parameters = list(model.network.parameters())
    groups = [
        {"params": [weights for weights in parameters if weights.ndim > 1], "weight_decay": 0.01},
        {"params": [weights for weights in parameters if weights.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=recipe.learning_rate, betas=(0.9, 0.98), eps=1e-6, fused=True)
