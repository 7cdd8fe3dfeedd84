"""The time by which things expire: when they reached the store, never when they were posted."""

import time


def today() -> int:
    """Days since 1970, in UTC."""
    return int(time.time() // 86400)
