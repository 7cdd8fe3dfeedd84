"""The closed-form step against torch's autograd on the original model."""

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import norm

from polar_stream.demo.feed import sentences
from polar_stream.embedding import mlm
from polar_stream.embedding.building.cache import exported
from polar_stream.embedding.building.loading import load
from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.settings import Settings
from polar_stream.stats.vectors import unit

TEXTS = [
    "The allotment flooded again, so we lost the leeks and most of the rhubarb before anyone noticed.",
    "does anyone know why my build keeps failing after the latest update",
]


@pytest.fixture(scope="module")
def original():
    name = Models().words_model
    return tuple(
        load(kind.from_pretrained, name) for kind in (transformers.AutoTokenizer, transformers.AutoModelForMaskedLM)
    )


@pytest.fixture(scope="module")
def words_encoder():
    return Encoder(Models("fast"), Settings().cache)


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
    return (ids[1:-1].numpy(), ids[at].numpy(), states.numpy()), loss.item(), -gradient.numpy()


def masks_of(words, seed):
    return mlm.choose_masks(np.array([words]), [seed])[0]


def gradients(encoder, original, text, vector):
    """Autograd's, ours with the whole softmax and ours as shipped, with masks turned through every position."""
    words = len(original[0](text).input_ids) - 2
    whole = mlm.Head(exported("words", Models().words_model, Settings().cache), common=len(encoder.head.embeddings))
    posts, theirs = [], []
    for seed in range(3 * words):
        post, loss, gradient = autograd(original, text, (masks_of(words, seed // words) + seed) % words, vector)
        posts.append(mlm.Masked(*post, 0))
        theirs.append(gradient)
        assert encoder.head.loss(posts[-1], vector) == pytest.approx(loss, abs=1e-3)
    sampled = encoder.gradients([post._replace(seed=seed) for post in posts for seed in range(100)])
    return np.mean(theirs, axis=0), *(whole.at(ours.mean(axis=0), vector) for ours in (whole.gradients(posts), sampled))


@pytest.mark.parametrize("text", TEXTS)
def test_the_gradient_matches_autograd_on_average_over_masks(encoder, original, text):
    theirs, exact, sampled = gradients(encoder, original, text, np.zeros(encoder.words_width, np.float32))
    assert norm(exact - theirs) < 1e-3 * norm(theirs)
    # Sampling the rare words is slightly biased where the model expects one of them, as in the first text.
    assert norm(sampled - theirs) < 0.1 * norm(theirs)


@pytest.mark.parametrize("text", TEXTS)
def test_the_gradient_follows_autograds_as_the_author_moves(encoder, original, text):
    bot, ordinary = (encoder.encode(sentences(kind)).vectors.mean(axis=0) for kind in ("bot", "ordinary"))
    author = (bot - ordinary)[: encoder.words_width]
    at_zero = gradients(encoder, original, text, 0 * author)[0]
    theirs, exact, _ = gradients(encoder, original, text, author)
    assert norm(exact - theirs) < 0.02 * norm(theirs)
    assert norm(exact - theirs) < 0.7 * norm(at_zero - theirs)


@given(st.lists(st.sampled_from([*TEXTS, *sentences("bot"), "ok", "\u200b", "zyx " * 200]), min_size=1, max_size=40))
def test_a_posts_gradient_is_the_same_in_any_batch(words_encoder, texts):
    posts = words_encoder.encode(texts).masked
    alone = np.concatenate([words_encoder.gradients([post]) for post in posts])
    assert np.allclose(words_encoder.gradients(posts), alone, atol=1e-5)


def test_the_exported_model_gives_the_originals_states(encoder, original):
    for text, masked in zip(TEXTS, encoder.encode(TEXTS).masked, strict=True):
        positions = masks_of(len(masked.words), masked.seed)
        (words, hidden, states), _, _ = autograd(original, text, positions, np.zeros(128, np.float32))
        assert (words.tolist(), hidden.tolist()) == (masked.words.tolist(), masked.hidden.tolist())
        assert np.sum(unit(states) * unit(masked.states), axis=1).min() > 0.97


def test_steps_on_an_authors_posts_lower_the_loss_on_their_next_ones(encoder):
    posts = encoder.encode(sentences("bot")).masked
    nobody = np.zeros(encoder.words_width, np.float32)
    vector = nobody.copy()
    for number, gradient in enumerate(encoder.gradients(posts[:30]), 1):
        mlm.step(vector, vector + 40 * encoder.head.at(gradient, vector), number)
    assert np.mean([encoder.head.loss(post, nobody) - encoder.head.loss(post, vector) for post in posts[30:]]) > 0.02


def test_masks_are_uniform_and_no_word_is_masked_twice():
    chosen, masks = mlm.choose_masks(np.full(4000, 20), range(4000))
    assert set(masks) == set(np.bincount(np.unique(chosen) // 20)) == {3}
    assert np.allclose(np.bincount(chosen % 20) / 4000, mlm.MASKED_SHARE, atol=0.025)


def test_a_post_is_masked_as_in_the_stores_that_exist():
    assert masks_of(20, 7).tolist() == [3, 8, 12]
