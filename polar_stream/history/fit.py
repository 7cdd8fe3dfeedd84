"""A new axis from known accounts, labelled posts or examples."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from polar_stream.axes.fitting import Fit, Labelled
from polar_stream.behaviour.form import form_of
from polar_stream.behaviour.habits import Habits
from polar_stream.errors import PolarError
from polar_stream.feeds.sources import Source
from polar_stream.history.corpus import encoded_posts
from polar_stream.history.labels import check_label, list_labels
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.post import Post
from polar_stream.text.words import own_words, wording

log = logging.getLogger(__name__)

MAX_POSTS = 200_000
ACCOUNT_POSTS = 500  # the first so many of each account are used
_LANGUAGE_SHARE = 0.02


def from_accounts(
    sources: Sequence[Source], label: Callable[[str], str | None], positive: str, loaded: ModelsAndAxes
) -> Labelled:
    """Accounts with no label are ignored, and those with any other label are the negative pole."""
    used: Counter[str] = Counter()

    def wanted(post: Post) -> bool:
        if label(post.author) is None:
            return False
        used[post.author] += 1
        return used[post.author] <= ACCOUNT_POSTS

    habits: dict[str, Habits] = defaultdict(Habits)

    def note(post: Post) -> None:
        if label(post.author) is not None and used[post.author] <= ACCOUNT_POSTS:
            habits[post.author].add(form_of(post))

    posts, vectors = _read(sources, loaded, wanted, note)
    if not posts:
        raise PolarError(
            "no author of the posts is in the labels; if these are tokens, give the --state that made them"
        )
    found = Counter(str(label(author)) for author in used)
    check_label(positive, found)
    # A mistyped label would otherwise join the negative pole unseen.
    del found[positive.casefold()]
    log.info("negative accounts: %s", list_labels(found))
    labelled = _labelled(posts, vectors, [label(post.author) == positive.casefold() for post in posts], accounts=True)
    accounts = dict.fromkeys(post.author for post in posts)
    return replace(labelled, figures=np.array([habits[account].figures for account in accounts]))


def from_posts(sources: Sequence[Source], positive: str, loaded: ModelsAndAxes) -> Labelled:
    """By each post's own label."""
    posts, vectors = _read(sources, loaded, lambda post: post.label is not None)
    if not posts:
        raise PolarError('no post has a "label" field; give --labels for known accounts, or --examples')
    labels = [str(post.label).casefold() for post in posts]
    check_label(positive, Counter(labels))
    return _labelled(posts, vectors, [label == positive.casefold() for label in labels], accounts=False)


def from_examples(sources: Sequence[Source], pos: Sequence[str], neg: Sequence[str], loaded: ModelsAndAxes) -> Labelled:
    """The sources hold ordinary posts, which join the negative examples."""
    posts, vectors = _read(sources, loaded, lambda post: True)
    ordinary = _labelled(posts, vectors, [False] * len(posts), accounts=False)
    sides = ([words for words in map(own_words, texts) if words] for texts in (pos, neg))
    return with_examples(ordinary, *(loaded.encoder.encode(texts).vectors for texts in sides))


def with_examples(ordinary: Labelled, pos: np.ndarray, neg: np.ndarray) -> Labelled:
    """From the examples' vectors. The negative ones are few and hard, so they are repeated to carry weight."""
    copies = max(1, len(ordinary.vectors) // (4 * max(len(neg), 1)))
    examples = np.concatenate([pos, np.repeat(neg, copies, axis=0)])
    numbers = np.concatenate([np.arange(len(pos)), len(pos) + np.repeat(np.arange(len(neg)), copies)])
    return Labelled(
        np.concatenate([ordinary.vectors, examples]),
        np.concatenate([ordinary.authors, -1 - numbers]),
        np.concatenate([ordinary.positive, numbers < len(pos)]),
        False,
        np.concatenate([ordinary.ordinary, np.zeros(len(numbers), bool)]),
        ordinary.languages,
        examples=True,
    )


def report(fit: Fit, labelled: Labelled) -> Iterator[str]:
    """All of it is from scores that were not fitted on."""
    axis, whole, units = fit.axis, fit.whole, "accounts" if labelled.accounts else "posts"
    negatives = len(np.unique(labelled.authors[~labelled.positive & ~labelled.ordinary])) + labelled.ordinary.sum()
    counts = f"{whole.positives} positive and {negatives if labelled.examples else whole.negatives} negative {units}"
    yield f"cross-validated AUROC {whole.auroc:.3f} on {counts}"
    if labelled.figures is not None:
        yield f"by words alone, which decide hits: AUROC {fit.words.auroc:.3f}"
    if fit.lookalikes:
        yield f"examples against negative examples: AUROC {fit.lookalikes.auroc:.3f}"
    yield f"threshold {axis.threshold:.3f}, floor {axis.floor}"
    for kind, scores in fit.scores.items():
        if len(scores):
            hits = np.mean(scores > axis.threshold)
            yield f"  {len(scores):,} {kind}: median score {np.median(scores):.2f}, and {hits:.1%} hit"


def _read(
    sources: Sequence[Source],
    loaded: ModelsAndAxes,
    wanted: Callable[[Post], bool],
    note: Callable[[Post], object] = lambda post: None,
) -> tuple[list[Post], np.ndarray]:
    """An author's repeated text counts once, as it does in the test. `note` gets every post, in order."""
    said: set[int] = set()

    def first_time(post: Post) -> bool:
        key = hash((post.author, wording(post.words)))
        if key in said or not wanted(post):
            return False
        said.add(key)
        if len(said) > MAX_POSTS:
            raise PolarError(f"a fit takes up to {MAX_POSTS:,} posts; take a sample of the authors with --sample")
        return True

    posts: list[Post] = []
    vectors = [np.zeros((0, loaded.encoder.width), np.float32)]
    for batch in encoded_posts(sources, loaded, first_time, note):
        posts += compress(batch.posts, batch.embedded)
        vectors.append(batch.encoded.vectors)
    return posts, np.concatenate(vectors)


def _labelled(posts: list[Post], vectors: np.ndarray, positive: list[bool], accounts: bool) -> Labelled:
    numbers: dict[str, int] = {}
    authors = np.array([numbers.setdefault(post.author, len(numbers)) for post in posts], int)
    found = Counter(str(post.language) for post, is_positive in zip(posts, positive, strict=True) if not is_positive)
    languages = sorted(name for name, count in found.items() if count >= _LANGUAGE_SHARE * found.total())
    return Labelled(vectors, authors, np.array(positive, bool), accounts, ~np.array(positive, bool), languages)
