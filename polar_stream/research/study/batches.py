"""Batches that are balanced over authors, and their masks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polar_stream.research.study.recipe import Recipe

AUTHOR_AT = 1  # the author's token follows [CLS]


@dataclass(frozen=True)
class Vocabulary:
    """Authors' ids follow the model's own, and no text is ever tokenized into one."""

    start: int
    end: int
    mask: int
    words: np.ndarray  # the ids that are not special
    first_author: int


class Example(NamedTuple):
    ids: np.ndarray  # [CLS], the author, the words, [SEP]
    shown: np.ndarray  # the same, as the model gets it
    asked: np.ndarray  # where the model has to predict `ids`


def balanced(counts: Sequence[int], recipe: Recipe, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One epoch over authors with `counts` posts, in batches of rows (author, post).

    Authors take turns: nobody's second post comes before everybody's first.
    """
    drawn = [rng.permutation(count)[: recipe.posts_per_epoch] for count in counts]
    authors = np.repeat(np.arange(len(drawn)), [len(posts) for posts in drawn])
    turns = np.concatenate([np.arange(len(posts)) for posts in drawn])
    rows = np.column_stack([authors, np.concatenate(drawn)])[np.lexsort((rng.random(len(turns)), turns))]
    return (rows[start : start + recipe.batch_size] for start in range(0, len(rows), recipe.batch_size))


def masked(
    author: int, words: Sequence[int], vocabulary: Vocabulary, recipe: Recipe, rng: np.random.Generator
) -> Example:
    """BERT's masking, with a rate of its own for the author. At least one token is asked for."""
    ids = np.array([vocabulary.start, vocabulary.first_author + author, *words, vocabulary.end])
    chance = np.array([0, recipe.author_masking, *[recipe.word_masking] * len(words), 0])
    asked = rng.random(len(ids)) < chance
    if not asked.any():
        asked[rng.integers(AUTHOR_AT + 1, len(ids) - 1)] = True
    fate = rng.random(len(ids))
    replaced = np.where(fate < 0.8, vocabulary.mask, rng.choice(vocabulary.words, len(ids)))
    return Example(ids, np.where(asked & (fate < 0.9), replaced, ids), asked)
