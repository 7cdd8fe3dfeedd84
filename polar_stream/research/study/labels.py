"""Which authors count as positive for AUROC."""

import logging
from collections import Counter
from collections.abc import Sequence

from polar_stream.errors import PolarError
from polar_stream.history.labels import check_label

log = logging.getLogger(__name__)

_PAPER_LABELS = ("bot", "hate")


def sides(labels: Sequence[str | None], positive: str | None) -> list[bool | None]:
    """None for an author without a label, and for all if there are not two sides to tell apart."""
    found = Counter(filter(None, labels))
    if positive:
        check_label(positive, found)
        if len(found) < 2:
            raise PolarError(f"every labelled author is {positive!r}; AUROC needs some who are not")
    elif len(found) > 1:
        positive = next((label for label in _PAPER_LABELS if label in found), None)
        log.info(f"AUROC is for the label {positive}" if positive else "give --positive LABEL to get AUROC")
    return [label == positive.casefold() if label and positive else None for label in labels]
