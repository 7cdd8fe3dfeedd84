"""The settings of a study. The defaults are the paper's."""

from dataclasses import dataclass

from polar_stream.embedding.building import hub
from polar_stream.errors import PolarError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: str = hub.PAPER
    epochs: int = 4
    frozen_epochs: int = 1  # in these only the word embeddings learn
    batch_size: int = 128
    learning_rate: float = 5e-5
    word_masking: float = 0.15
    author_masking: float = 0.30
    alignment: float = 0.2
    min_posts: int = 2  # an author with fewer is left out
    posts_per_epoch: int = 200  # of one author, drawn anew for each epoch
    max_tokens: int = 128
    seed: int = 0
    device: str = "auto"
    bfloat16: bool = True  # for the matrix products, where the device has it in hardware

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise PolarError(f"{name.replace('_', ' ')} must be from {low} to {high}, not {value}")


_RANGES = {
    "epochs": (0, 1000),
    "frozen_epochs": (0, 1000),
    "batch_size": (1, 65_536),
    "learning_rate": (0, 1),
    "word_masking": (0, 1),
    "author_masking": (0, 1),
    "alignment": (0, 1000),
    "min_posts": (1, 1_000_000),
    "posts_per_epoch": (1, 1_000_000),
    "max_tokens": (8, 512),
    "seed": (0, 2**32 - 1),
}
