"""The models, reference, axes and settings behind a store's figures."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from polar_stream.axes import codec
from polar_stream.axes.reference import Reference
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.embedding.classifier import Classifier
from polar_stream.store.setup import StoreSetup
from polar_stream.system.release import RELEASE

_OF_AN_AXIS = ("kind", "description", "source", "alerts", "threshold", "floor", "centre")


def provenance(setup: StoreSetup, reference: Reference, axes: Sequence[ActiveAxis]) -> dict[str, Any]:
    """Its `settings` is a digest of the rest, by which a row of figures refers to it."""
    about = {
        "version": RELEASE,
        **setup.described(),
        "classifier": Classifier().version,
        "reference": {"posts": reference.posts, "digest": _digest(codec.encode(reference))},
        "axes": {
            active.axis.name: {"version": active.version} | {key: getattr(active.axis, key) for key in _OF_AN_AXIS}
            for active in axes
        },
    }
    return {"settings": _digest(json.dumps(about, sort_keys=True).encode()), **about}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
