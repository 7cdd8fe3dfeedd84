"""Add, replace or drop a view of a store. The other view, and all alerts, tests and verdicts, stay as they are."""

from collections.abc import Sequence

import msgspec
import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference, ReferenceBuilder
from polar_stream.axes.scorers.repetition import Repetition
from polar_stream.axes.scorers.words import Words
from polar_stream.axes.word_lists import WordLists, word_axis
from polar_stream.errors import PolarError
from polar_stream.feeds.sources import Source
from polar_stream.history.calibrate import MIN_POSTS
from polar_stream.history.corpus import encoded_posts
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.settings import Settings
from polar_stream.store.store import Store
from polar_stream.store.transaction import Transaction


def change_views(store: Store, settings: Settings, history: Sequence[Source]) -> None:
    """To the profile and models that the settings give. `history` makes the reference of models that ship without."""
    old = store.setup
    assert old
    owned = {name: value for name, value in msgspec.structs.asdict(old).items() if name in Settings.model_fields}
    loaded = ModelsAndAxes(settings.model_copy(update={name: getattr(settings, name) or owned[name] for name in owned}))
    loaded.setup.languages, loaded.setup.embedded = old.languages, old.embedded
    kept = [view for view, version in loaded.setup.versions.items() if old.versions.get(view) == version]
    if old == loaded.setup:
        raise PolarError("the store has these views already; give --profile, --words-model or --meaning-model")
    if old.versions == loaded.setup.versions and not history:  # the same views by another way, so every vector holds
        with store.write() as transaction:
            transaction.set_setup(loaded.setup)
        store.setup = loaded.setup
        return
    fresh = _reference_from(history, loaded) if history else loaded.reference
    with store.write() as transaction:
        before = transaction.axes.reference
        after = _joined(before, fresh, kept)
        _change_axes(transaction, loaded, after)
        _change_vectors(transaction, before, after, kept)
        transaction.axes.set_reference(after)
        transaction.set_setup(loaded.setup)
    store.setup = loaded.setup


def _reference_from(history: Sequence[Source], loaded: ModelsAndAxes) -> Reference:
    builder = ReferenceBuilder(loaded.encoder)
    for batch in encoded_posts(history, loaded):
        builder.add(batch.encoded)
    if builder.posts < MIN_POSTS:
        raise PolarError(f"a reference needs at least {MIN_POSTS:,} posts; the history has {builder.posts:,}")
    return builder.reference()


def _joined(before: Reference, fresh: Reference, kept: Sequence[str]) -> Reference:
    """A kept view keeps its centre, which may be calibrated. How it varies with the new one is not known."""
    if not kept:
        return fresh
    covariance = np.zeros_like(fresh.covariance)
    for view, part in fresh.views.items():
        source = before if view in kept else fresh
        covariance[part, part] = source.covariance[source.views[view], source.views[view]]
    mean = _carried(before.mean, fresh.mean, before, fresh, kept)
    return Reference(fresh.models, before.posts, mean, covariance, (before if "words" in kept else fresh).gradient)


def _change_axes(transaction: Transaction, loaded: ModelsAndAxes, reference: Reference) -> None:
    stale = [active for active in transaction.axes.active if not active.axis.suits(loaded.setup.models)]
    if fitted := [active.axis.name for active in stale if not isinstance(active.axis.scorer, Words)]:
        raise PolarError(
            f"nothing was changed, since these axes were fitted for a view that would go: {', '.join(fitted)}. "
            "Take them out with `polar-stream axis remove`, and fit or add them again afterwards."
        )
    for active in stale:
        transaction.axes.replace(active, _from_its_words(active.axis, loaded, reference))


def _from_its_words(axis: Axis, loaded: ModelsAndAxes, reference: Reference) -> Axis:
    assert isinstance(axis.scorer, Words)
    new = word_axis(axis.name, WordLists(axis.scorer.poles.pos, axis.scorer.poles.neg), loaded.encoder, reference)
    return msgspec.structs.replace(
        axis, scorer=type(axis.scorer)(**msgspec.structs.asdict(new.scorer)), models=new.models
    )


def _change_vectors(transaction: Transaction, before: Reference, after: Reference, kept: Sequence[str]) -> None:
    """In a new view, authors and communities start at the centre: no evidence."""

    def carried(vector: np.ndarray, centre: np.ndarray) -> bytearray:
        return bytearray(_carried(vector, centre, before, after, kept).astype("<f4").tobytes())

    repetition = {active.id for active in transaction.axes.active if isinstance(active.axis.scorer, Repetition)}
    sketched = set() if "words" in kept else repetition
    zero = np.zeros_like(after.mean)
    for page in transaction.authors.pages():
        for author in page:
            author.raw_vector = carried(author.vector, zero)
            author.missed = {view: author.missed.get(view, 0) if view in kept else author.posts for view in after.views}
            author.memories = {axis: memory for axis, memory in author.memories.items() if axis not in sketched}
        transaction.authors.save(page)
    communities = list(transaction.communities.find())
    for community in communities:
        community.raw_vector = carried(community.vector, after.mean)
    transaction.communities.replace_all(communities)


def _carried(old: np.ndarray, new: np.ndarray, before: Reference, after: Reference, kept: Sequence[str]) -> np.ndarray:
    """A vector with the kept views from `old`, and the others from `new`."""
    return np.concatenate([old[before.views[v]] if v in kept else new[part] for v, part in after.views.items()])
