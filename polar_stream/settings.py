"""Settings: flags rule over the environment, which rules over the TOML file."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from polar_stream.errors import PolarError
from polar_stream.feeds.reading import Names, Reading

PREFIX = "POLAR_STREAM_"
CONFIG_VARIABLE = PREFIX + "CONFIG"


class Settings(BaseSettings, Reading):
    """A setting that the store owns is None unless given: it then takes the store's value, or the default."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", coerce_numbers_to_str=True, frozen=True
    )

    state: Path | None = None
    reveal: bool = False
    follow: bool = False
    alerts: str = "-"
    metrics: str | None = None
    kafka: dict[str, str] = {}
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("polar-stream"))

    # Owned by the store.
    axes: Names = None
    profile: Literal["full", "fast"] | None = None
    words_model: str | None = None
    meaning_model: str | None = None
    review_model: str | None = None
    languages: Names = None
    alpha: Annotated[float, Field(gt=0, le=0.5)] | None = None

    def __init__(self, **values: Any) -> None:
        for name in os.environ:
            if name.upper().startswith(PREFIX) and name.upper() != CONFIG_VARIABLE:
                _check_key(name[len(PREFIX) :].lower(), f"the environment variable {name}")
        for key in values:
            _check_key(key, "the settings")
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise PolarError("; ".join(f"setting {e['loc'][0]}: {e['msg']}" for e in error.errors())) from None
        except ValueError as error:
            raise PolarError(f"{error}: write it as JSON") from None

    @classmethod
    def load(cls, config: str | Path | None = None, **flags: Any) -> "Settings":
        """Settings from a TOML file too. A flag that is None was not given."""
        config = config or os.environ.get(CONFIG_VARIABLE)
        file = _read(Path(config)) if config else {}
        given = cls(**{key: value for key, value in flags.items() if value is not None}).model_dump(exclude_unset=True)
        if isinstance(file.get("kafka"), dict):
            given["kafka"] = file["kafka"] | given.get("kafka", {})
        return cls(**(file | given))

    @field_validator("state", "cache", mode="before")
    @classmethod
    def _folder(cls, value: object) -> object:
        if isinstance(value, str) and ("://" in value or not value.strip()):
            raise ValueError("must be a folder")
        return Path(value).expanduser() if isinstance(value, str) else value


def _read(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise PolarError(f"cannot read the settings in {path}: {error}") from None
    content = {key.lower().replace("-", "_"): value for key, value in content.items()}
    for key in content:
        _check_key(key, str(path))
    return content


def _check_key(key: str, place: str) -> None:
    if key not in Settings.model_fields:
        near = difflib.get_close_matches(key, Settings.model_fields, n=1)
        hint = f"did you mean {near[0]}?" if near else f"the settings are {', '.join(Settings.model_fields)}"
        raise PolarError(f"unknown setting {key!r} in {place}; {hint}")
