"""A view is added to, and dropped from, a store that is in use."""

import numpy as np
import pytest

from harness.commands import cli
from polar_stream import Monitor, PolarError, Settings
from polar_stream.embedding.building import hub
from tests.support import LIGHT, chatter, reading, spam, watch


def vectors(state):
    with reading(state) as transaction:
        return {author.account: author.vector for author in transaction.authors}


def shown(state):
    return [cli(command, "--state", state).out for command in ("alerts", "scores")]


def test_an_added_view_learns_as_in_a_new_store_and_the_other_is_untouched(state, tmp_path):
    watch(state, [post | {"community": "town"} for post in chatter("ada", 20) + spam("bo")])
    before, words = shown(state), vectors(state)["ada"]
    assert [row["view"] for row in cli("view", "set", "--profile", "full", "--state", state).rows] == [
        "words",
        "meaning",
    ]
    assert shown(state) == before and before[0]
    assert np.array_equal(vectors(state)["ada"], np.pad(words, (0, 384)))

    for store in (state, tmp_path / "new"):
        with Monitor(Settings(state=store, **LIGHT | {"profile": "full"})) as monitor:
            monitor.watch([post | {"community": "town"} for post in chatter("ada", 5, first=20)])
    assert vectors(state)["ada"][128:] == pytest.approx(vectors(tmp_path / "new")["ada"][128:], abs=1e-6)
    assert np.abs(vectors(state)["ada"][128:]).max() > 0.01

    words = vectors(state)["ada"][:128]
    cli("view", "set", "--profile", "fast", "--state", state)
    assert np.array_equal(vectors(state)["ada"], words)


def test_a_store_of_minilm_takes_the_classifiers_estimate_and_keeps_its_vectors(folder):
    with Monitor(Settings(state=folder, axes=["promo"], meaning_model=hub.MEANING)) as monitor:
        monitor.watch(chatter("ada", 10))
    before, flags = (vectors(folder)["ada"].tolist(), shown(folder)), ["--meaning-model", "classifier"]
    with pytest.raises(PolarError, match="not classifier.*view set"):
        Monitor(Settings(state=folder, meaning_model="classifier"))
    assert cli("view", "set", *flags, "--state", folder).rows[1]["model"] == "classifier"
    assert (vectors(folder)["ada"].tolist(), shown(folder)) == before
    assert "already" in cli("view", "set", *flags, "--state", folder, code=1).err


def test_a_running_worker_stops_and_writes_nothing(folder):
    with Monitor(Settings(state=folder, **LIGHT)) as monitor:
        cli("view", "set", "--profile", "full", "--state", folder)
        with pytest.raises(PolarError, match="views were changed"):
            monitor.watch(chatter("ada", 3))
    assert not vectors(folder)


def test_axes_that_need_the_view_are_named_and_nothing_changes(folder):
    Monitor(Settings(state=folder, axes=["promo", "sentiment"])).close()
    assert "would go: promo." in cli("view", "set", "--profile", "fast", "--state", folder, code=1).err
    assert len(cli("view", "list", "--state", folder).rows) == 2
