"""What a command shows with --reveal goes into the audit log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import click

from polar_stream.review.audit_lines import add_looks
from polar_stream.review.service import ReviewService, open_review
from polar_stream.settings import Settings
from polar_stream.store.tables.audit import AuditEntry, local_user


@contextmanager
def logged_review(settings: Settings, alert: str | None = None) -> Iterator[ReviewService]:
    """Those whom it has named are logged at the end, even if the command fails or its reader leaves."""
    shown: dict[str, None] = {}
    with open_review(settings) as review:
        try:
            yield replace(review, revealed=shown.setdefault)
        finally:
            if shown:
                _log(review, list(shown), alert, "")


def log_all_revealed(settings: Settings) -> None:
    """For a command that shows everyone, before it does. A list of them would be as long as the store."""
    if settings.reveal:
        with open_review(settings) as review:
            _log(review, [], None, ", of all accounts")


def _log(review: ReviewService, tokens: list[str], alert: str | None, scope: str) -> None:
    entry = AuditEntry(
        local_user(), "reveal", tokens, alert, f"the command {click.get_current_context().info_name}{scope}"
    )
    review.store.with_retries(partial(add_looks, [entry]), alone=False)
