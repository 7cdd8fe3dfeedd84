"""POLAR's two inputs: timelines of tweets, and an index of text files."""

import zlib
from collections.abc import Iterable
from pathlib import Path

from polar_stream.feeds.records.paths import Fields
from polar_stream.feeds.records.platforms import twitter
from polar_stream.post import MAX_RECORD_BYTES


def timeline(record: Fields) -> list[object] | None:
    """The tweets of a `user_id`, oldest first; None if the record is no timeline."""
    tweets = record.get("tweets") or record.get("user_tweets", record.get("tweets"))
    return tweets[::-1] if "user_id" in record and isinstance(tweets, list) else None


def from_timeline(record: Fields, number: int, tweet: object) -> Fields:
    post = {**twitter.tweet(tweet if isinstance(tweet, dict) else {"text": tweet})}
    if post["id"] is None and post["time"] is None:  # so that a timeline which has grown counts nothing twice
        post["id"] = f"{number}-{zlib.crc32(post['text'].encode(errors='replace')):08x}"
    return post | {"author": record["user_id"], "label": record.get("label")}


def is_index(columns: Iterable[str]) -> bool:
    return {"file_id", "user_id"} == {"file_id", "user_id", "text"}.intersection(columns)


def from_index(row: Fields, folders: Iterable[Path]) -> Fields | str:
    """The post in the row's `<file_id>.txt`, from the first of the folders that has it."""
    id = row.get("file_id", "").strip()
    if not id or "/" in id or not id.isprintable():
        raise ValueError('"file_id" is not the name of a file')
    try:
        path = next(filter(Path.is_file, (folder / f"{id}.txt" for folder in folders)), None)
        if path is None:
            return "no_text_file"
        if path.stat().st_size > MAX_RECORD_BYTES:
            raise ValueError(f"its text file is over the limit of {MAX_RECORD_BYTES:,} bytes")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"cannot read its text file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("its text file is not UTF-8") from None
    return {**row, "author": row.get("user_id"), "text": text, "id": id, "community": row.get("subforum_id")}
