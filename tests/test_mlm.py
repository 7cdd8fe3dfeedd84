"""The closed-form step against torch's autograd on the original model."""

import numpy as np
import pytest
import torch
import transformers

from polar_stream.demo.feed import sentences
from polar_stream.embedding import mlm
from polar_stream.embedding.cache import exported
from polar_stream.embedding.encoder import Models, unit
from polar_stream.settings import Settings

TEXTS = [
    "The allotment flooded again, so we lost the leeks and most of the rhubarb before anyone noticed.",
    "does anyone know why my build keeps failing after the latest update",
]


@pytest.fixture(scope="module")
def original():
    name = Models().words_model
    return transformers.AutoTokenizer.from_pretrained(name), transformers.AutoModelForMaskedLM.from_pretrained(name)


def autograd(original, text, positions, vector):
    """The masked post, its loss, and minus the loss's gradient in the author's vector."""
    tokenizer, model = original
    ids = torch.tensor(tokenizer(text).input_ids)
    at = torch.from_numpy(positions) + 1
    masked = ids.clone()
    masked[at] = tokenizer.mask_token_id
    states = model.cls.predictions.transform(model.bert(masked[None]).last_hidden_state)[0, at].detach()
    author = torch.tensor(vector, requires_grad=True)
    loss = torch.nn.functional.cross_entropy(model.cls.predictions.decoder(states + author), ids[at])
    (gradient,) = torch.autograd.grad(loss, author)
    return (ids[1:-1].numpy(), positions, states.numpy()), loss.item(), -gradient.numpy()


@pytest.mark.parametrize("text", TEXTS)
def test_the_gradient_matches_autograd_on_average_over_masks(encoder, original, text):
    vector = np.random.default_rng(0).normal(0, 0.2, encoder.words_width).astype(np.float32)
    words = len(original[0](text).input_ids) - 2
    whole = mlm.Head(exported("words", Models().words_model, Settings().cache), common=len(encoder.head.embeddings))
    gradients = []
    for seed in range(3):  # each seed's masks, turned through every position
        for turn in range(words):
            post, loss, gradient = autograd(original, text, (mlm.choose_masks(words, seed) + turn) % words, vector)
            masked = mlm.Masked(*post, seed * words + turn)
            assert encoder.head.loss(masked, vector) == pytest.approx(loss, abs=1e-3)
            gradients.append([gradient, whole.gradient(masked, vector), encoder.head.gradient(masked, vector)])
    theirs, exact, sampled = np.mean(gradients, axis=0)
    assert np.linalg.norm(exact - theirs) < 1e-3 * np.linalg.norm(theirs)
    # Sampling the rare words is slightly biased where the model expects one of them, as in the first text.
    assert np.linalg.norm(sampled - theirs) < 0.1 * np.linalg.norm(theirs)


def test_the_exported_model_gives_the_originals_states(encoder, original):
    for text, masked in zip(TEXTS, encoder.encode(TEXTS).masked, strict=True):
        (words, _, states), _, _ = autograd(original, text, masked.positions, np.zeros(128, np.float32))
        assert words.tolist() == masked.words.tolist()
        assert np.sum(unit(states) * unit(masked.states), axis=1).min() > 0.97


def test_steps_on_an_authors_posts_lower_the_loss_on_their_next_ones(encoder):
    posts = encoder.encode(sentences("bot")).masked
    nobody = np.zeros(encoder.words_width, np.float32)
    vector = nobody.copy()
    for number, post in enumerate(posts[:30], 1):
        mlm.step(vector, vector + 40 * encoder.head.gradient(post, vector), number)
    assert np.mean([encoder.head.loss(post, nobody) - encoder.head.loss(post, vector) for post in posts[30:]]) > 0.02


def test_masks_are_uniform():
    counts = np.bincount(np.concatenate([mlm.choose_masks(20, seed) for seed in range(4000)]))
    assert np.allclose(counts / 4000, mlm.MASKED_SHARE, atol=0.025)
