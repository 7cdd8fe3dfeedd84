"""The built-in axes of format 1 become those of format 2, with what the operator chose for them."""

import json
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, select

from polar_stream.axes import catalog
from polar_stream.axes.axis import Axis
from polar_stream.axes.word_lists import LITERAL
from polar_stream.detection.authors.detector import AxisState
from polar_stream.store.tables.axes import Axes
from polar_stream.store.tables.schema import axes, standings
from polar_stream.text.language_codes import ANY, usual_code


class _Shipped(NamedTuple):
    """What an axis had before anyone changed it, in the `full` profile and in `fast`."""

    description: str
    thresholds: tuple[float, ...]
    floors: tuple[float, ...]


_CLASSIFIED = {
    "hate": _Shipped("attacks on people for their race, religion, gender or the like", (0.5,), (0.01,)),
    "llm_voice": _Shipped("written in the manner of a language model", (0.8,), (0.25,)),
    "scam": _Shipped("fake giveaways, phishing and get-rich offers", (2.774, 2.265), (0.025, 0.048)),
    "toxicity": _Shipped("insults aimed at a person", (3.263, 2.076), (0.016, 0.098)),
    "violence": _Shipped("threats, and calls for violence", (2.657, 1.871), (0.024, 0.084)),
}
_DEFAULT_KINDS = {"classifier", "repetition", "terms"}
_TERMS = {
    "slurs": "slurs against neutral names for the same groups",
    "incel_jargon": "the jargon of incel forums against everyday words for dating",
}


def replace_axes(connection: Connection, languages: list[str], words_version: str) -> list[int]:
    """Each keeps its id, and so its alerts. Returns the ids of those whose scores are now on another scale."""
    rescaled = []
    for row in connection.execute(axes.select()).all():
        old = json.loads(row.definition)
        if new := _classified(old) or _literal(old, words_version):
            rescaled += [row.id] * (old["kind"] != "head")
            _restart(connection, row.id, new)
            values = {"definition": new.encode(), "version": row.version + 1}
        else:
            old["models"] = words_version if old["kind"] == "words" else old["models"]  # it reads that view alone
            if old["kind"] == "repetition":  # it now hits short posts too
                old["usual"] = max(old["usual"], catalog.REPETITION.usual)
            everywhere = ANY in languages or old["kind"] == "repetition"
            old["languages"] = None if everywhere else [*map(usual_code, languages)]
            values = {"definition": json.dumps(old).encode()}
        connection.execute(axes.update().where(axes.c.id == row.id).values(values))
    return rescaled


def add_automation(connection: Connection) -> None:
    """To a store that took the default axes. One that was given a few would refuse its own `--axes` afterwards."""
    stored = [json.loads(definition) for definition in connection.scalars(select(axes.c.definition))]
    kinds, names = ({axis[key] for axis in stored} for key in ("kind", "name"))
    if kinds >= _DEFAULT_KINDS and catalog.AUTOMATION.name not in names:
        Axes(connection, {}).add(catalog.AUTOMATION)


def _classified(old: dict[str, Any]) -> Axis | None:
    """An axis that was taught under a built-in one's name has another description. Only built-in ones had a head."""
    if is_head := old["kind"] == "head":
        name = "llm_voice" if "llm_voice" in old["name"] or "language model" in old["description"] else "hate"
    elif (name := old["name"]) not in _CLASSIFIED or old["description"] != _CLASSIFIED[name].description:
        return None
    shipped, new = _CLASSIFIED[name], catalog.classified(name)
    floor = new.floor
    if old["floor"] not in shipped.floors:
        # A hit of `hate` or `llm_voice` at its own threshold means what it did. Elsewhere, only caution carries over.
        same = is_head and round(old["threshold"], 3) in shipped.thresholds
        floor = old["floor"] if same else max(old["floor"], floor)
    return new.changed(name=old["name"], alerts=old["alerts"] or not is_head, floor=floor)


def _literal(old: dict[str, Any], words_version: str) -> Axis | None:
    if old["kind"] != "words" or _TERMS.get(old["name"]) != old["description"]:
        return None
    return Axis.decode(json.dumps(old | LITERAL | {"kind": "terms", "models": words_version, "centre": 0}).encode())


def _restart(connection: Connection, axis_id: int, axis: Axis) -> None:
    own = standings.c.axis == axis_id
    rejected = json.loads(connection.execute(standings.select().where(own)).one().standing)["rejected"]
    connection.execute(
        standings.update().where(own).values(standing=msgspec.json.encode(AxisState.new(axis, rejected)))
    )
