"""The network that is trained: a pretrained encoder, with one head at the early exit and one after the last layer."""

import os
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import nn
from torch.utils.data import DataLoader, Dataset
from transformers import AutoModel

from models.classifier.augment import augmented
from models.classifier.lessons import Lesson
from polar_stream.embedding.building.hub import REVISIONS
from polar_stream.embedding.classifier.shape import LABELS, WINDOW, Base
from polar_stream.embedding.classifier.spelling import readable

TEACHER = Base("teacher", "FacebookAI/roberta-base", 12, 12)
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_REVISIONS = {**REVISIONS, TEACHER.model: "e2da8e2f811d1448a5b465c236feacd80ffbac7b"}
_WORKERS = min(5, (os.cpu_count() or 1) // 3)

torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every length of batch


class Batches(Dataset):
    """Each is the places of some lessons, and their token ids padded with -1. With a seed, the texts are varied."""

    def __init__(self, tokenizer: Tokenizer, lessons: Sequence[Lesson], places: list[np.ndarray], seed: int | None):  # noqa: ANN204
        self.tokenizer, self.lessons, self.places, self.seed = tokenizer, lessons, places, seed

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        rng, places = Random(f"{self.seed} {index}"), self.places[index]
        texts = [
            readable(lesson.words if self.seed is None else augmented(lesson.words, rng), lesson.language == "en")
            for lesson in map(self.lessons.__getitem__, places)
        ]
        posts = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]
        ids = np.full((len(posts), -(-max(map(len, posts)) // 8) * 8), -1)
        for row, post in zip(ids, posts, strict=True):
            row[: len(post)] = post
        return torch.from_numpy(places), torch.from_numpy(ids)


class Tuned(nn.Module):
    def __init__(self, base: Base) -> None:
        super().__init__()
        self.base, revision = base, _REVISIONS[base.model]
        self.tokenizer = Tokenizer.from_file(hf_hub_download(base.model, "tokenizer.json", revision=revision))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(WINDOW)
        self.bert = AutoModel.from_pretrained(base.model, revision=revision, add_pooling_layer=False)
        del self.bert.encoder.layer[base.layers :]
        self.heads = nn.ModuleList(nn.Linear(self.bert.config.hidden_size, len(LABELS)) for _ in range(2))
        for head in self.heads:
            nn.init.constant_(head.get_parameter("bias"), -2.5)
        self.to(DEVICE)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """The logits at the exit and at the end, (2, posts, labels)."""
        real = ids >= 0
        shares = (real / real.sum(1, keepdim=True))[..., None]
        states, layers, logits = self.bert.embeddings(ids.clamp(min=0)), self.bert.encoder.layer, []
        for stretch, head in zip((layers[: self.base.exit], layers[self.base.exit :]), self.heads, strict=True):
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=DEVICE.type == "cuda"):
                for layer in stretch:
                    states = layer(states, real[:, None, None, :])
            logits.append(head((states.float() * shares).sum(1)))
        return torch.stack(logits)

    def batches(
        self, lessons: Sequence[Lesson], chosen: np.ndarray, size: int, seed: int | None = None
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Of like length, so that little is padding; but only roughly so, or one source would fill a batch."""
        rng = np.random.default_rng(seed or 0)
        lengths = np.array([len(lessons[at].words) for at in chosen]) + rng.uniform(0, 30, len(chosen))
        places = np.array_split(chosen[np.argsort(lengths)], -(-len(chosen) // size))
        batches = Batches(self.tokenizer, lessons, [places[at] for at in rng.permutation(len(places))], seed)
        for batch in DataLoader(batches, None, num_workers=_WORKERS, pin_memory=DEVICE.type == "cuda"):
            yield batch[0].to(DEVICE, non_blocking=True), batch[1].to(DEVICE, non_blocking=True)

    @torch.no_grad()
    def logits(self, lessons: Sequence[Lesson]) -> np.ndarray:
        """(2, lessons, labels)."""
        self.eval()
        found = torch.empty((2, len(lessons), len(LABELS)), device=DEVICE)
        for places, ids in self.batches(lessons, np.arange(len(lessons)), 1024 if DEVICE.type == "cuda" else 64):
            found[:, places] = self(ids)
        return found.cpu().numpy()
