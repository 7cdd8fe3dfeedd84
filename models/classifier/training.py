"""Tune a network on its lessons."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import cosine_similarity

from models.classifier.batches import batches
from models.classifier.lessons import Lesson
from models.classifier.network import DEVICE, Tuned
from polar_stream.embedding.classifier.shape import Base

log = logging.getLogger(__name__)

_BATCH = 32
_WARM_UP = 0.04  # of all steps
_EARLY_WEIGHT = 0.3
_HEAD_RATE = 1e-3
_SMOOTHING = 3e-4  # keeps the logits of easy posts finite, and so comparable


class Plan(NamedTuple):
    base: Base
    posts: int
    rate: float
    word_rate: float = 0  # for the word embeddings; 0 freezes them, which keeps the languages aligned
    frozen: int = 0  # layers, from the first
    meaning: float = 0  # the weight of the term that holds the meaning head to the base's sentence embedding


def tuned(lessons: list[Lesson], plan: Plan) -> Tuned:
    """It meets the lessons once, in their order."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # they slow a CPU many times over
    network = Tuned(plan.base)
    network.bert.embeddings.requires_grad_(False)
    network.bert.encoder.layer[: plan.frozen].requires_grad_(False)
    words = network.bert.embeddings.word_embeddings.requires_grad_(plan.word_rate > 0)
    rates = [(network.bert.encoder, plan.rate), (words, plan.word_rate), (network.heads[:2], _HEAD_RATE)]
    rates += [(network.heads[2], plan.rate)]
    train(network, lessons, plan, [(module.parameters(), rate) for module, rate in rates])
    return network


def train(network: Tuned, lessons: list[Lesson], plan: Plan, rates: list[tuple[Iterable[torch.Tensor], float]]) -> None:
    """`rates` has the weights to move, with the highest learning rate of each."""
    groups = [{"params": weights, "peak": rate} for weights, rate in rates]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    sentences, steps = Tuned(plan.base) if plan.meaning else None, -(-len(lessons) // _BATCH)
    for step, (ids, truths) in enumerate(batches(lessons, plan.base.model, _BATCH)):
        progress = (step + 0.5) / steps
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(progress / _WARM_UP, 1 - progress)
        truths, (early, late) = truths.to(DEVICE), network(ids)
        loss = _loss(network.heads[1](late), truths)
        if plan.base.exit:
            loss += _EARLY_WEIGHT * _loss(network.heads[0](early), truths)
        if sentences:
            with torch.no_grad():
                meaning = sentences(ids)[1]
            loss += plan.meaning * (1 - cosine_similarity(network.heads[2](late), meaning).mean())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.bert.encoder.parameters(), 2)
        optimizer.step()
        network.zero_grad()
        if step % 500 == 0:
            log.info("%s: step %d of %d, loss %.3f", plan.base.name, step, steps, loss.item())


def _loss(logits: torch.Tensor, truths: torch.Tensor) -> torch.Tensor:
    """An unknown label counts for nothing."""
    targets = truths.clamp(_SMOOTHING, 1 - _SMOOTHING).nan_to_num()
    return (cross_entropy(logits, targets, reduction="none") * ~truths.isnan()).sum() / len(truths)
