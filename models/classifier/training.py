"""Tune a large teacher on the lessons' truths, and the small networks on those and on the teacher's scores."""

import logging
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from models.classifier.lessons import Lesson
from models.classifier.network import DEVICE, TEACHER, Tuned
from polar_stream.embedding.classifier import differences
from polar_stream.embedding.classifier.shape import ENGLISH, MULTILINGUAL, Base

log = logging.getLogger(__name__)

_WARM_UP = 0.05  # of all steps
_EARLY_WEIGHT = 0.3
_TRUST = 0.4  # the share of a known truth in a student's target; the rest is the teacher's
_MISSED = 0.1  # a harmless post that scores this far above its target is met more often in the next round
_MORE = 3
_SMOOTHING = 1e-4  # keeps the logits of easy posts finite, and so comparable


class Plan(NamedTuple):
    base: Base
    rate: float
    word_rate: float  # for the word embeddings; 0 freezes them, which keeps the languages aligned
    rounds: int
    batch: int = 256
    english: float = 1  # the share of English lessons that a round takes


TEACHING = Plan(TEACHER, 4e-5, 4e-5, 2, batch=160)
STUDENTS = (Plan(ENGLISH, 2e-4, 3e-4, 4), Plan(MULTILINGUAL, 1.2e-4, 0, 4, english=0.6))


def teach(lessons: list[Lesson], plan: Plan = TEACHING, seed: int = 0) -> np.ndarray:
    """The teacher's logits, (lessons, labels). It reads only English, so the others' are NaN."""
    truths, english = _truths(lessons), np.array([lesson.language == "en" for lesson in lessons])
    rated = ~np.isnan(truths[:, :-1]).all(axis=1) | (truths[:, -1] > 0)
    times = np.array([lesson.times for lesson in lessons]) * english
    teacher = _trained(plan, lessons, truths, times * np.where(rated, 1, 0.1 * (truths[:, -1] == 0)), seed)
    return np.where(english[:, None], teacher.logits(lessons)[-1], np.nan)


def distil(lessons: list[Lesson], taught: np.ndarray, plan: Plan, path: Path, seed: int = 0) -> Tuned:
    """Train a student, and write its differences to `path`."""
    truths, chances = _truths(lessons), expit(taught)
    targets = np.where(np.isnan(truths), chances, _TRUST * truths + (1 - _TRUST) * chances)
    targets = np.where(np.isnan(chances), truths, targets)
    foreign = plan.base.name == MULTILINGUAL.name
    times = np.array([lesson.times * (plan.english if lesson.language == "en" else foreign) for lesson in lessons])
    # Most unlabelled posts are plainly harmless. Those that the teacher doubts say more.
    times[np.isnan(truths[:, 0]) & (chances[:, :-1].max(axis=1) > 0.1) & (times < 1)] *= 2
    student = _trained(plan, lessons, targets, times, seed)
    before = Tuned(plan.base).bert.state_dict()
    changes = {name: weight - before[name] for name, weight in student.bert.named_parameters() if weight.requires_grad}
    changes |= dict(student.heads.named_parameters("heads"))
    differences.write({name: change.detach().cpu().numpy() for name, change in changes.items()}, path)
    return student


def _truths(lessons: list[Lesson]) -> np.ndarray:
    return np.array([lesson.truth for lesson in lessons], np.float32)


def _trained(plan: Plan, lessons: list[Lesson], targets: np.ndarray, times: np.ndarray, seed: int) -> Tuned:
    torch.manual_seed(seed)
    network, rng, more = Tuned(plan.base), np.random.default_rng(seed), np.zeros(len(lessons))
    optimizer = _optimizer(network, plan)
    wanted = torch.tensor(targets, device=DEVICE).clamp(_SMOOTHING, 1 - _SMOOTHING)
    harmless = np.flatnonzero([lesson.source.startswith("people/") for lesson in lessons] & (times > 0))
    for number in range(plan.rounds):
        started = time.monotonic()
        chosen = np.repeat(np.arange(len(lessons)), (times + more + rng.random(len(lessons))).astype(int))
        steps, total = -(-len(chosen) // plan.batch), torch.zeros((), device=DEVICE)
        network.train()
        for step, (places, ids) in enumerate(network.batches(lessons, chosen, plan.batch, 100 * seed + number)):
            progress = (number + (step + 0.5) / steps) / plan.rounds
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * min(progress / _WARM_UP, 1 - progress)
            loss = _loss(network(ids), wanted[places])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            total += loss.detach()
        if plan.base != TEACHER and number % 2 == 0 and number + 1 < plan.rounds:
            chances = expit(network.logits([lessons[at] for at in harmless])[-1])
            more[harmless] = _MORE * (chances - targets[harmless] > _MISSED).any(axis=1)
        figures = number + 1, len(chosen), total.item() / steps, time.monotonic() - started
        log.info("%s, round %d: %d posts, loss %.3f, %.0f s", plan.base.model, *figures)
    return network


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """An unknown label counts for nothing."""
    early, late = (cross_entropy(head, targets.nan_to_num(), reduction="none") for head in logits)
    return ((late + _EARLY_WEIGHT * early) * ~targets.isnan()).sum() / len(targets)


def _optimizer(network: Tuned, plan: Plan) -> torch.optim.Optimizer:
    network.bert.embeddings.requires_grad_(False)
    words = network.bert.embeddings.word_embeddings.requires_grad_(plan.word_rate > 0)
    groups = [
        {"params": network.bert.encoder.parameters(), "peak": plan.rate},
        {"params": words.parameters(), "peak": plan.word_rate},
        {"params": network.heads.parameters(), "peak": 1e-3},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
