"""The network that is trained: a pretrained encoder with three heads."""

import torch
from torch import nn
from torch.nn.functional import one_hot, scaled_dot_product_attention
from transformers import AutoModel

from polar_stream.embedding.building.hub import REVISIONS
from polar_stream.embedding.classifier.shape import LABELS, Base

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Tuned(nn.Module):
    """Its heads give the logits at the early exit, those after the last layer, and the meaning view."""

    def __init__(self, base: Base) -> None:
        super().__init__()
        self.base = base
        self.bert = AutoModel.from_pretrained(base.model, revision=REVISIONS[base.model], add_pooling_layer=False)
        width = self.bert.config.hidden_size
        self.heads = nn.ModuleList(nn.Linear(width, outputs) for outputs in (len(LABELS), len(LABELS), width))
        for head in self.heads[:2]:
            nn.init.constant_(head.get_parameter("bias"), -2.5)
        nn.init.eye_(self.heads[2].get_parameter("weight"))
        nn.init.zeros_(self.heads[2].get_parameter("bias"))
        self.to(DEVICE).eval()

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each post's mean state at the exit and at the end. `ids` is (posts, tokens), padded with -1.

        Only attention sees padding. So a batch can mix all lengths and sources at little cost.
        """
        ids = ids.to(DEVICE)
        real, layers, pooled = ids >= 0, self.bert.encoder.layer, []
        places = real.flatten().nonzero()[:, 0]
        states = self.bert.embeddings(ids.clamp(min=0)).flatten(0, 1).index_select(0, places)
        means = one_hot(places // ids.shape[1], len(ids)).T / real.sum(1, keepdim=True)
        cut = self.base.exit or len(layers)
        for stretch in (layers[:cut], layers[cut:]):
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=DEVICE.type == "cuda"):
                for layer in stretch:
                    states = layer.attention.output(_attended(layer.attention.self, states, real, places), states)
                    states = layer.output(layer.intermediate(states), states)
            pooled.append(means @ states)
        return pooled[0], pooled[1]


def _attended(attention: nn.Module, states: torch.Tensor, real: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """`states` is (tokens, width), and `places` says where each token lies in the padded batch."""

    def padded(projected: torch.Tensor) -> torch.Tensor:
        rows = projected.new_zeros(real.numel(), states.shape[1]).index_copy_(0, places, projected)
        return rows.view(*real.shape, attention.num_attention_heads, -1).transpose(1, 2)

    query, key, value = (padded(part(states)) for part in (attention.query, attention.key, attention.value))
    mixed = scaled_dot_product_attention(query, key, value, real[:, None, None, :])
    return mixed.transpose(1, 2).reshape(real.numel(), -1).index_select(0, places)
