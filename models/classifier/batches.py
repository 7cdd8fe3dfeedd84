"""Lessons as tensors: changed at random, spelt and cut into tokens."""

import random
from collections.abc import Iterable

import torch

from models.classifier.augment import augmented
from models.classifier.lessons import Lesson
from polar_stream.embedding.building.bert import load_tokenizer
from polar_stream.embedding.classifier.shape import WINDOW
from polar_stream.embedding.classifier.spelling import readable


def batches(lessons: list[Lesson], model: str, size: int) -> Iterable[tuple[torch.Tensor, torch.Tensor]]:
    """Token ids padded with -1, (posts, tokens), and truths, (posts, labels)."""
    tokenizer = load_tokenizer(model)
    tokenizer.no_padding()
    tokenizer.enable_truncation(WINDOW)

    def collated(batch: list[Lesson]) -> tuple[torch.Tensor, torch.Tensor]:
        rng = random.Random(batch[0].words + batch[-1].words)
        texts = (readable(augmented(one.words, rng), one.language == "en") for one in batch)
        posts = [torch.tensor(tokenizer.encode(text).ids) for text in texts]
        truths = torch.tensor([lesson.truth for lesson in batch], dtype=torch.float32)
        return torch.nn.utils.rnn.pad_sequence(posts, True, -1), truths

    return (collated(lessons[at : at + size]) for at in range(0, len(lessons), size))
