"""A ranking from start to end: from posts, from saved vectors or from the daemon's store."""

import logging
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from polar_stream.embedding.building import hub
from polar_stream.embedding.encoder import Models
from polar_stream.errors import PolarError
from polar_stream.feeds.sources import Source
from polar_stream.research.communities import views
from polar_stream.research.communities.archive import DATABASE, Archive, open_archive
from polar_stream.research.communities.corpora import corpus_files, named_posts, outside_posts
from polar_stream.research.communities.evidence import examine
from polar_stream.research.communities.result import Pull, Ranking, SeedPair
from polar_stream.settings import Settings
from polar_stream.social_axes import seeds
from polar_stream.social_axes.method import ENCODERS, Method
from polar_stream.social_axes.ranking import SocialAxis
from polar_stream.social_axes.space import Space, Totals
from polar_stream.social_axes.stored import stored_totals, stored_views
from polar_stream.store.store import Store
from polar_stream.system.release import RELEASE

log = logging.getLogger(__name__)


def rank_communities(
    *sources: Source,
    pairs: Sequence[seeds.Pair],
    method: Method | None = None,
    vectors: str | Path | None = None,
    settings: Settings | None = None,
) -> Ranking:
    """Rank the communities of the `sources`, keeping their posts and vectors in the folder `vectors` if one is given.

    Without sources, rank those in that folder, or else those in the store of `settings.state`.
    """
    method, settings, folder = method or Method(), settings or Settings(), Path(vectors) if vectors else None
    pairs = [pairs] if isinstance(pairs, str) else pairs
    seeds.check(pairs)
    if not sources:
        if settings.community or settings.since or settings.until or settings.sample < 1 or settings.min_posts > 1:
            log.warning("a subset applies only while POSTS are read, so everything that was saved is ranked")
        if not folder and not settings.state:
            raise PolarError("give POSTS, or --vectors with the folder of an earlier run, or --state")
        if folder and not (folder / DATABASE).exists():
            raise PolarError(f"{folder} holds no vectors; give POSTS to make them")
    with open_archive(folder) as archive:
        if sources:
            corpora = corpus_files(sources, settings, method.by_file)
            pairs = [seeds.renamed(pair, corpora) for pair in pairs]
            archive.replace_posts(named_posts(sources, settings, method.by_file), partial(_resolve, pairs))
        return (_of_archive if sources or folder else _of_store)(archive, pairs, method, settings)


def _of_archive(archive: Archive, wanted: Sequence[seeds.Pair], method: Method, settings: Settings) -> Ranking:
    # 1. Whatever can be wrong with the seeds shows before the encoding.
    pairs = _resolve(wanted, names := set(archive.names()))
    outside = _add_outside(archive, pairs, names, settings)
    years = archive.choose(method.top, method.by_year, method.at_least)
    usable = {year: found for year in years if (found := _pairs_in(year, years[year], pairs, outside))}
    if not usable:
        raise PolarError("no pair has enough posts on both sides" + " in any one year" * method.by_year)
    # 2. Encode what has no vector yet.
    encoders = encode(
        method.encoders or (["words", "terms"] if settings.profile == "fast" else ENCODERS), archive, settings
    )
    ranking = _ranking(method, {view.name: view.key for view in encoders})
    # 3. Each year has an axis of its own.
    for year, present in usable.items():
        read = partial(archive.batches, encoders, year)
        space = Space(Totals.of(years[year], outside, read()), method.whiten)
        axis, errors = SocialAxis.of(space, present, method.augment), None
        if method.bootstrap or method.pulls:
            errors, pulls = examine(axis, read, method.bootstrap, method.pulls, settings.seed)
            for row, text, size in zip(*(column.tolist() for column in pulls), strict=True):
                if row < space.ranked:
                    ranking.pulls.append(Pull(space.names[row], size, archive.text(text), year))
        _add(ranking, axis, len(present), errors, year)
    return ranking


def _resolve(wanted: Sequence[seeds.Pair], names: set[str]) -> list[tuple[str, str]]:
    if len(names) < 2:
        raise PolarError(f"a ranking needs at least 2 communities, and the posts have {len(names)}")
    return seeds.resolve(wanted, names)


def _of_store(archive: Archive, wanted: Sequence[seeds.Pair], method: Method, settings: Settings) -> Ranking:
    if method.top or method.by_year or method.by_file:
        raise PolarError("the store has one vector for each community, so --top, --by-year and --by-file need POSTS")
    with closing(Store.existing(settings)) as store:
        assert store.setup
        names = stored_views(store, method.encoders)
        totals = stored_totals(store, names, method.at_least)
    pairs = seeds.resolve(wanted, set(totals.names))
    if outside := _add_outside(archive, pairs, set(totals.names), settings):
        archive.choose(None, False, 1)
        models = {"words_model": store.setup.words_model, "meaning_model": store.setup.meaning_model}
        more = Totals.of([], outside, archive.batches(encode(names, archive, settings.model_copy(update=models)), None))
        sums = [np.concatenate(both) for both in zip(totals.sums, more.sums, strict=True)]
        totals = Totals(totals.names + outside, totals.ranked, np.append(totals.posts, more.posts), sums)
    ranking = _ranking(method, {getattr(store.setup, f"{name}_model"): store.setup.models for name in names})
    _add(ranking, SocialAxis.of(Space(totals, method.whiten), pairs, method.augment), len(pairs), None, None)
    return ranking


def _add_outside(
    archive: Archive, pairs: Sequence[tuple[str, str]], names: Collection[str], settings: Settings
) -> list[str]:
    files = list(dict.fromkeys(side for pair in pairs for side in pair if side not in names))
    for path in files:
        archive.add_outside(outside_posts(path, settings))
    return files


def _pairs_in(
    year: int | None, names: Collection[str], pairs: Sequence[tuple[str, str]], outside: Sequence[str]
) -> list[tuple[str, str]]:
    present = [pair for pair in pairs if len(names) > 1 and all(side in names or side in outside for side in pair)]
    if missing := [":".join(pair) for pair in pairs if pair not in present]:
        when, fate = "" if year is None else f"{year}: ", "" if present else ", so nothing is ranked"
        log.warning("%stoo few posts for %s%s", when, ", ".join(missing), fate)
    return present


def encode(names: Sequence[str], archive: Archive, settings: Settings) -> list[views.View]:
    loaded = {view.key: view for view in (_view(name, archive, settings) for name in names)}
    for view in loaded.values():
        archive.encode(view)
    return list(loaded.values())


def _view(name: str, archive: Archive, settings: Settings) -> views.View:
    kind, _, file = name.partition(":")
    if kind == "fasttext":
        from polar_stream.research.communities import fasttext  # an optional extra

        return fasttext.saved_view(Path(file)) if file else fasttext.trained_view(archive, settings.threads)
    if name == "terms":
        return views.TermUse()
    if name == "words":
        return views.words_view(settings.words_model or Models().words_model, settings)
    if name == "meaning":
        name = settings.meaning_model or hub.MEANING  # not the classifier's estimate, since nothing here runs it anyway
    return views.sentence_view(name, settings)


def _ranking(method: Method, fingerprints: dict[str, str]) -> Ranking:
    return Ranking({"version": RELEASE, "method": asdict(method), "encoders": fingerprints})


def _add(ranking: Ranking, axis: SocialAxis, given: int, errors: np.ndarray | None, year: int | None) -> None:
    names = axis.space.names
    ranking.places += axis.places(errors, year)
    ranking.pairs += [SeedPair(names[a], names[b], at >= given, year) for at, (a, b) in enumerate(axis.pairs)]
