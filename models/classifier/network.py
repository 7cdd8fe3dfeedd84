"""The network that is trained: a pretrained encoder, with one head at the early exit and one after the last layer."""

import torch
from torch import nn
from torch.nn.functional import one_hot, scaled_dot_product_attention
from transformers import AutoModel

from polar_stream.embedding.building.hub import REVISIONS
from polar_stream.embedding.classifier.shape import LABELS, Base

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Tuned(nn.Module):
    def __init__(self, base: Base) -> None:
        super().__init__()
        self.base = base
        self.bert = AutoModel.from_pretrained(base.model, revision=REVISIONS[base.model], add_pooling_layer=False)
        self.heads = nn.ModuleList(nn.Linear(self.bert.config.hidden_size, len(LABELS)) for _ in range(2))
        for head in self.heads:
            nn.init.constant_(head.get_parameter("bias"), -2.5)
        self.to(DEVICE).eval()  # no dropout: it is slow, and few posts are met twice

    def forward(self, posts: list[list[int]]) -> torch.Tensor:
        """The logits at the exit and at the end, (2, posts, labels).

        Only attention sees padding. So a batch can mix all lengths and sources at little cost.
        """
        ids = nn.utils.rnn.pad_sequence([torch.tensor(post) for post in posts], True, -1).to(DEVICE)
        real, layers, logits = ids >= 0, self.bert.encoder.layer, []
        places = real.flatten().nonzero()[:, 0]
        states = self.bert.embeddings(ids.clamp(min=0)).flatten(0, 1)[places]
        means = one_hot(places // ids.shape[1], len(posts)).T / real.sum(1, keepdim=True)
        for stretch, head in zip((layers[: self.base.exit], layers[self.base.exit :]), self.heads, strict=True):
            for layer in stretch:
                states = layer.attention.output(_attended(layer.attention.self, states, real, places), states)
                states = layer.output(layer.intermediate(states), states)
            logits.append(head(means @ states))
        return torch.stack(logits)


def _attended(attention: nn.Module, states: torch.Tensor, real: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """`states` is (tokens, width), and `places` says where each token lies in the padded batch."""

    def padded(projection: nn.Module) -> torch.Tensor:
        rows = states.new_zeros(real.numel(), states.shape[1]).index_copy(0, places, projection(states))
        return rows.view(*real.shape, attention.num_attention_heads, -1).transpose(1, 2)

    query, key, value = map(padded, (attention.query, attention.key, attention.value))
    mixed = scaled_dot_product_attention(query, key, value, real[:, None, None, :])
    return mixed.transpose(1, 2).reshape(real.numel(), -1).index_select(0, places)
