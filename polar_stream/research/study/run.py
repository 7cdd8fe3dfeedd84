"""A study from start to end."""

import logging
import secrets
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from polar_stream.axes import catalog
from polar_stream.axes.word_lists import WordLists
from polar_stream.embedding.building.extra import needs_torch
from polar_stream.errors import PolarError
from polar_stream.feeds.sources import Source
from polar_stream.history.labels import by_account, read_labels
from polar_stream.history.posts import read_posts
from polar_stream.research.study import scoring
from polar_stream.research.study.labels import sides
from polar_stream.research.study.recipe import Recipe
from polar_stream.research.study.result import Study
from polar_stream.research.study.timelines import gather
from polar_stream.settings import Settings
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.store import Store
from polar_stream.system.release import RELEASE

log = logging.getLogger(__name__)


def run_study(
    *sources: Source,
    attributes: Sequence[str | Path] = (),
    labels: str | Path | None = None,
    positive: str | None = None,
    recipe: Recipe | None = None,
    settings: Settings | None = None,
) -> Study:
    """Train a token for each author, and score it on the word lists in the `attributes` files, or the built-in ones.

    Authors' labels come from the `labels` CSV, or else from their posts.
    """
    with needs_torch("study"):
        import torch

        from polar_stream.research.study.device import choose_device, has_bfloat16
        from polar_stream.research.study.model import AuthorModel
        from polar_stream.research.study.training import train

    recipe, settings = recipe or Recipe(), settings or Settings()
    # 1. Whatever can be wrong with the input shows before the training.
    batches, lists, device = read_posts(sources, settings), _word_lists(attributes), choose_device(recipe.device)
    token = _secret(settings).token
    label_of = by_account(read_labels(Path(labels)), token) if labels else None
    model = AuthorModel(recipe.model, recipe.max_tokens)
    pairs = [scoring.Pair.of(name, words, model.spell) for name, words in lists.items()]
    timelines = gather(batches, model.tokenize, recipe.min_posts)
    known = [label_of(timeline.account) if label_of else timeline.label for timeline in timelines]
    if labels and not any(known):
        raise PolarError(f"no author of {labels} is in the study")
    truth = sides(known, positive)
    # 2. Train.
    model.add_authors(len(timelines))
    start = model.embeddings.detach().numpy()
    untrained = [pair.associate(start[-1:], start)[:, 0] for pair in pairs]
    model.network.to(device)
    model.bfloat16 = recipe.bfloat16 and has_bfloat16(device)
    if settings.threads:
        torch.set_num_threads(settings.threads)
    log.info("training %s for %d authors on %s", recipe.model, len(timelines), device)
    began = time.process_time()
    epochs = [epoch._asdict() for epoch in train(model, timelines, recipe)]
    seconds = time.process_time() - began
    # 3. Score.
    embeddings = model.embeddings.detach().cpu().numpy()
    posts = [[ids for _, ids in timeline.posts] for timeline in timelines]
    return Study(
        authors=[timeline.account if settings.reveal else token(timeline.account) for timeline in timelines],
        labels=known,
        times=[[when for when, _ in timeline.posts] for timeline in timelines],
        vectors=embeddings[model.vocabulary.first_author :].copy(),
        axes=[scoring.score(pair, embeddings, blank, truth) for pair, blank in zip(pairs, untrained, strict=True)],
        trajectories=scoring.trajectories(posts, pairs, embeddings),
        about={
            "version": RELEASE,
            "recipe": asdict(recipe) | {"device": str(device), "bfloat16": model.bfloat16},
            "attributes": {name: {"pos": words.pos, "neg": words.neg} for name, words in lists.items()},
            "positive": next((label for label, side in zip(known, truth, strict=True) if side), None),
            "epochs": epochs,
            "training_cpu_seconds": round(seconds, 2),
        },
    )


def _word_lists(files: Sequence[str | Path]) -> dict[str, WordLists]:
    """The paper's two files have an axis name in common, so with several files a name starts with its file's."""
    found = {}
    if len({Path(path).stem for path in files}) < len(files):
        raise PolarError("two files of word lists have the same name; rename one")
    for path in list(map(Path, files)) or [catalog.BUILTIN / "words.json"]:
        for name, definition in catalog.read_axes(path).items():
            if not isinstance(definition, WordLists):
                raise PolarError(f"{path} holds a fitted axis; a study needs word lists")
            found[f"{path.stem}.{name}" if len(files) > 1 else name] = definition
    if not 0 < len(found) <= catalog.MAX_AXES:
        raise PolarError(f"give between 1 and {catalog.MAX_AXES} pairs of word lists, not {len(found)}")
    return found


def _secret(settings: Settings) -> Secret:
    if settings.state:
        with closing(Store.existing(settings)) as store:
            return store.secret
    if not settings.reveal:
        log.info("authors get tokens that hold for this run alone; give --reveal for account ids")
    return Secret(secrets.token_bytes(32))
