"""Bring settings, a store and the models together."""

from functools import cached_property
from typing import Any

from polar_stream.axes import catalog
from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.embedding.classifier import LANGUAGES
from polar_stream.embedding.encoder import CLASSIFIER, Encoder, Models
from polar_stream.errors import PolarError
from polar_stream.settings import Settings
from polar_stream.stats.fdr import ALPHA
from polar_stream.store.privacy.expiry import set_retention
from polar_stream.store.setup import StoreSetup
from polar_stream.store.store import Store
from polar_stream.text.language_codes import check_languages

DEFAULT = "default"
_WAY_OUT = "Leave the setting out to keep the store's, or change a view's model with `polar-stream view set`."


class ModelsAndAxes:
    """The models, reference and axes in force: the store's if there is one, else those that the settings name."""

    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self.settings = settings
        self._store = store if store and store.setup else None
        self.stored = self._store is not None
        self.token = store.secret.token if store else None
        stored = store.setup if store else None
        for name in ("profile", "alpha"):
            if stored and (given := getattr(settings, name)) not in (None, getattr(stored, name)):
                raise PolarError(f"the store was made with {name} {getattr(stored, name)}, not {given}. {_WAY_OUT}")

        def choose(name: str, default: object) -> Any:
            return getattr(settings, name) or (getattr(stored, name) if stored else default)

        languages, embedded = _languages(settings.languages, stored)
        models = Models(*(choose(name, default) for name, default in Models._field_defaults.items()))
        if stored and [stored.meaning_model, models.meaning_model].count(CLASSIFIER) == 1:  # its version cannot tell
            raise PolarError(
                f"the store's meaning model is {stored.meaning_model}, not {models.meaning_model}. {_WAY_OUT}"
            )
        self.encoder = Encoder(models, settings.cache, settings.threads)
        self.setup = StoreSetup(
            **models._asdict(),
            versions=self.encoder.versions,
            languages=languages,
            embedded=embedded,
            alpha=choose("alpha", ALPHA),
        )
        if stored and stored.versions != self.setup.versions:
            raise PolarError(
                f"the store was made with the models {stored.words_model}, {stored.meaning_model} ({stored.models}), "
                f"and these have other weights: {models.words_model}, {models.meaning_model} ({self.setup.models}). "
                + _WAY_OUT
            )

    @classmethod
    def of(cls, settings: Settings) -> ModelsAndAxes:
        """For a job that changes nothing: with the store, if the settings name one."""
        return cls(settings, Store.existing(settings) if settings.state else None)

    @cached_property
    def reference(self) -> Reference:
        if self._store:
            with self._store.read() as transaction:
                return transaction.axes.reference
        if reference := catalog.shipped_reference(self.setup.models):
            return reference
        raise PolarError(
            "no reference ships for these models, and without one every author would look unusual. Make one from "
            "ordinary posts, with the same settings: polar-stream calibrate HISTORY --state FOLDER"
            " (or view set HISTORY)"
        )

    @cached_property
    def axes(self) -> list[Axis]:
        """Those that the settings name, else the store's, else the built-in ones."""
        if self._store and self.settings.axes is None:
            with self._store.read() as transaction:
                return [active.axis for active in transaction.axes.active]
        return catalog.load_axes(self.settings.axes, self.encoder, self.reference)


def named_languages(given: list[str] | None) -> list[str] | None:
    """None if the setting leaves them to the default."""
    return None if not given or given == [DEFAULT] else given


def _languages(given: list[str] | None, stored: StoreSetup | None) -> tuple[list[str], list[str]]:
    """Those that are read, and those that the views take: the default models know only English."""
    if stored and given in (None, stored.languages):
        return stored.languages, stored.embedded
    if named := named_languages(given):
        check_languages(named)
        return named, named
    return list(LANGUAGES), ["en"]


def initialise_or_check(settings: Settings, store: Store) -> ModelsAndAxes:
    """Initialise the store from the settings, or refuse those that conflict with it."""
    new = store.setup is None
    loaded = ModelsAndAxes(settings, store)
    if new:
        store.initialise(loaded.setup, loaded.reference, loaded.axes)
        if store.setup != loaded.setup:  # another process made it first
            loaded = ModelsAndAxes(settings, store)
    check_axes(settings, store, loaded.setup)
    with store.write() as transaction:
        set_retention(transaction, settings)
        if settings.languages:
            transaction.set_setup(loaded.setup)
        axes, reference = [active.axis for active in transaction.axes.active], transaction.axes.reference
    store.setup = loaded.setup
    for axis in axes:  # refused now, not at the first batch
        axis.check_models(loaded.encoder, reference)
    return loaded


def check_axes(settings: Settings, store: Store, setup: StoreSetup) -> None:
    """A built-in axis is compared by name alone, so that an upgrade keeps the stored one."""
    if settings.axes is None:
        return
    with store.read() as transaction:
        stored = {active.axis.name: active.axis for active in transaction.axes.active}
    given = catalog.definitions(settings.axes, setup.models)
    way_out = "Leave out --axes to keep the store's, or change them with `polar-stream axis add`, `set` and `remove`."
    if given.keys() != stored.keys():
        raise PolarError(f"the store has the axes {', '.join(stored)}, not {', '.join(given)}. {way_out}")
    for name, definition in given.items():
        if name not in settings.axes and catalog.digest(definition) != stored[name].source:
            raise PolarError(f"the file of axis {name} is not what the store was given. {way_out}")
