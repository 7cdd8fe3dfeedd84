"""A masked language model with a token for each author, which computes no padding and no logit that is not asked for.

Posts lie end to end in one row. Only attention looks across positions, so only attention has to know where they end.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import groupby
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn import functional

from polar_stream.embedding.building.loading import load, masked_language_model
from polar_stream.errors import PolarError
from polar_stream.research.study.batches import AUTHOR_AT, Example, Vocabulary

_MAX_CHARACTERS = 20  # a token; it bounds the tokenizer's time


def _attend_within_posts(
    _module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    post_lengths: Sequence[int],
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """(1, heads, tokens, width) each -> (1, tokens, heads, width). Neighbouring posts of one length share a call."""
    runs = [(len(list(same)), length) for length, same in groupby(post_lengths)]
    sizes = [posts * length for posts, length in runs]
    pieces = (part[0].transpose(0, 1).split(sizes) for part in (query, key, value))
    results = []
    for run, *parts in zip(runs, *pieces, strict=True):
        queries, keys, values = (part.unflatten(0, run).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(queries, keys, values, dropout_p=dropout, scale=scaling)
        results.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(results)[None], None


transformers.AttentionInterface.register("within_posts", _attend_within_posts)


class AuthorModel:
    def __init__(self, name: str, max_tokens: int) -> None:
        self._tokenizer = load(transformers.AutoTokenizer.from_pretrained, name, split_special_tokens=True)
        self.network = masked_language_model(name)
        self.bfloat16 = False
        self._max_words = max_tokens - 3
        size = self.network.get_input_embeddings().num_embeddings
        self.vocabulary = Vocabulary(
            start=self._tokenizer.cls_token_id,
            end=self._tokenizer.sep_token_id,
            mask=self._tokenizer.mask_token_id,
            words=np.setdiff1d(np.arange(min(size, len(self._tokenizer))), self._tokenizer.all_special_ids),
            first_author=size,
        )
        # RoBERTa and its kin count positions from after their padding id.
        self._first_position = getattr(getattr(self.network.base_model, "embeddings", None), "padding_idx", -1) + 1
        if not self._packs_faithfully():
            raise PolarError(
                f"{name} cannot run posts of {max_tokens} tokens side by side without padding; "
                "BERT, DistilBERT and RoBERTa models can"
            )

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        texts = [text[: _MAX_CHARACTERS * self._max_words] for text in texts]
        return self._tokenizer(texts, add_special_tokens=False, truncation=True, max_length=self._max_words).input_ids

    def spell(self, word: str) -> list[int]:
        """Empty if the vocabulary cannot spell it."""
        (ids,) = self.tokenize([word.encode(errors="replace").decode()])
        return [] if self._tokenizer.unk_token_id in ids else ids

    def add_authors(self, count: int) -> None:
        """A token for each, then the blank token, which is given no post. All start at the mean embedding."""
        known = self.vocabulary.first_author
        self.network.resize_token_embeddings(known + count + 1, mean_resizing=False)
        head = self.network.get_output_embeddings()
        with torch.no_grad():
            for rows in (self.embeddings, head.weight, head.bias):
                if rows is not None:
                    rows[known:] = rows[:known].mean(0)

    @property
    def embeddings(self) -> torch.Tensor:
        """Of the words, the authors and the blank token, (tokens, width)."""
        return self.network.get_input_embeddings().weight

    def freeze_backbone(self, frozen: bool) -> None:
        self.network.requires_grad_(not frozen)
        self.embeddings.requires_grad_(True)

    def logits(self, examples: Sequence[Example]) -> torch.Tensor:
        """At the asked positions alone, (asked, tokens)."""
        lengths = [len(example.ids) for example in examples]
        shown = self._joined([example.shown for example in examples])[None]
        positions = self._joined([np.arange(length) + self._first_position for length in lengths])[None]
        asked = self._joined([example.asked for example in examples])

        def keep_asked(_module: Any, _inputs: Any, output: Any) -> None:
            output["last_hidden_state"] = output["last_hidden_state"][:, asked]

        with self.network.base_model.register_forward_hook(keep_asked):
            kinds = torch.zeros_like(shown)
            return self.network(shown, token_type_ids=kinds, position_ids=positions, post_lengths=lengths).logits[0]

    def mlm_loss(self, examples: Sequence[Example]) -> torch.Tensor:
        """The sum over the asked positions."""
        answers = self._joined([example.ids[example.asked] for example in examples])
        with torch.autocast(answers.device.type, torch.bfloat16) if self.bfloat16 else nullcontext():
            logits = self.logits(examples)
        return functional.cross_entropy(logits.float(), answers, reduction="sum")

    def alignment_loss(self, examples: Sequence[Example]) -> torch.Tensor:
        """The mean of 1 - cos(author's token, mean embedding of the post's words). It moves only the authors."""
        words = [example.ids[AUTHOR_AT + 1 : -1] for example in examples]
        starts = self._joined([np.cumsum([0, *map(len, words[:-1])])])
        targets = functional.embedding_bag(self._joined(words), self.embeddings.detach(), starts)
        authors = self.embeddings[self._joined([example.ids[[AUTHOR_AT]] for example in examples])]
        return (1 - functional.cosine_similarity(authors, targets)).mean()

    def _joined(self, parts: Sequence[np.ndarray]) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(self.embeddings.device)

    @torch.no_grad()
    def _packs_faithfully(self) -> bool:
        """Switch to attention within posts, and check that it gives what the model gives for each post alone."""
        rng = np.random.default_rng(0)
        posts = [rng.choice(self.vocabulary.words, length) for length in (5, self._max_words + 3)]
        try:
            alone = torch.cat([self.network(torch.from_numpy(ids)[None]).logits[0, ::4] for ids in posts])
            self.network.set_attn_implementation("within_posts")
            packed = self.logits([Example(ids, ids, np.arange(len(ids)) % 4 == 0) for ids in posts])
            return torch.allclose(alone, packed, atol=1e-2)
        except TypeError, ValueError, RuntimeError, IndexError:
            return False
