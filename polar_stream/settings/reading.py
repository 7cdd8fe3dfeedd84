"""The settings that say how records are read."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from polar_stream.text.times import DateOrder, parse_time

BASIC_FIELDS = ("author", "text", "id", "time", "url", "community", "votes", "label", "deleted", "repost")
# What a post points to. No fault in these costs a post or a file.
REFERENCE_FIELDS = (
    "links",
    "hashtags",
    "mentions",
    "lists_complete",
    "reply_to",
    "repost_of",
    "quote_of",
    "quoted_text",
)
FIELDS = BASIC_FIELDS + REFERENCE_FIELDS


def _split(value: object) -> object:
    items = value.split(",") if isinstance(value, str) else value
    return [str(item).strip() for item in items if str(item).strip()] if isinstance(items, list | tuple) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _share(value: object) -> object:
    return float(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


Names = Annotated[list[str] | None, NoDecode, BeforeValidator(_split)]
Format = Literal["auto", "plain", "bluesky", "mastodon", "twitter", "reddit", "polar", "json", "jsonl", "csv", "tsv"]


class ReadSettings(BaseModel):
    format: Annotated[Format, BeforeValidator(_lower)] = "auto"
    fields: dict[str, str] = {}  # from a field of the plain record to a dotted path
    dates: Annotated[DateOrder, BeforeValidator(_lower)] = None
    order: Annotated[Literal["auto", "time", "arrival"], BeforeValidator(_lower)] = "auto"
    silence: Annotated[float, Field(gt=0, le=86_400)] = 30  # seconds after which a Jetstream socket counts as dead

    community: Names = None
    since: float | None = None
    until: float | None = None
    min_posts: Annotated[int, Field(ge=1)] = 1
    sample: Annotated[float, BeforeValidator(_share), Field(gt=0, le=1)] = 1  # a share of the authors
    seed: int = 0

    @field_validator("fields")
    @classmethod
    def _known_fields(cls, fields: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        fields = {name.strip().lower(): path.strip() for name, path in fields.items()}
        if not set(FIELDS).issuperset(fields) or not all(fields.values()):
            raise ValueError(f"write NAME=PATH, where NAME is one of {', '.join(FIELDS)}")
        if fields and info.data.get("format") in ("bluesky", "mastodon", "twitter", "reddit", "polar"):
            raise ValueError("a field mapping takes the place of a platform's format, so give only one of them")
        return fields

    @field_validator("since", "until", mode="before")
    @classmethod
    def _time(cls, value: object, info: ValidationInfo) -> float | None:
        if value is None:
            return None
        if str(value).strip().isdigit() and len(str(value).strip()) <= 8:  # 2024 would be read as seconds
            raise ValueError("write a whole date, like 2024-01-31")
        seconds = parse_time(value, info.data.get("dates"))
        if (since := info.data.get("since")) is not None and seconds <= since:
            raise ValueError("must be later than since")
        return seconds
