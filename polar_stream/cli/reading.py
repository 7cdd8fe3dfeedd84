"""The flags of the settings that say how records are read."""

from collections.abc import Callable
from typing import Any

FLAGS: dict[str, Callable[..., Any]] = {}
