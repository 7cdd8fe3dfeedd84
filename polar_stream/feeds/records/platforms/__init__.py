"""Each platform's record as a plain one."""

from typing import Protocol

from polar_stream.feeds.records.paths import Fields
from polar_stream.feeds.records.plain import Draft
from polar_stream.feeds.records.platforms import bluesky, mastodon, reddit, twitter


class Platform(Protocol):
    def recognises(self, record: Fields) -> bool: ...

    def to_plain(self, record: Fields) -> Fields | Draft | str:
        """The plain record or its draft, or why there is nothing to score. Raises ValueError for a broken record."""


PLATFORMS: dict[str, Platform] = {"bluesky": bluesky, "mastodon": mastodon, "twitter": twitter, "reddit": reddit}
