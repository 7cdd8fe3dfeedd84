"""Read sources as `watch` does, without a model; and records in the platforms' shapes."""

import json
from collections import Counter
from threading import Event

from polar_stream.errors import PolarError
from polar_stream.feeds.sources import Sources
from polar_stream.post import Post, Skipped
from polar_stream.settings import Settings

START = 1_700_000_000
FAST = ["--profile", "fast", "--axes", "repetition", "--metrics", "off"]


def stream(*sources, **settings):
    return (record for batch in Sources(sources, Settings(**settings)).ending(Event()) for record in batch.records)


def read(*sources, **settings):
    return list(stream(*sources, **settings))


def read_until_failure(*sources, **settings):
    """The records, and the text of the error that must follow them."""
    records = []
    try:
        for record in stream(*sources, **settings):
            records.append(record)
    except PolarError as error:
        return records, str(error)
    raise AssertionError("the sources were read without an error")


def posts(records):
    return [record.content for record in records if isinstance(record.content, Post)]


def outcomes(records):
    contents = [record.content for record in records]
    return Counter("post" if isinstance(c, Post) else c.reason if isinstance(c, Skipped) else "dead" for c in contents)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def plain(number, author="ada", **fields):
    return {"author": author, "text": f"The bus was late on day {number}", "time": START + 3600 * number, **fields}


def bluesky_v1(number, operation="create", collection="app.bsky.feed.post", did="did:plc:ada", **record):
    commit = {"rev": "r", "operation": operation, "collection": collection, "rkey": f"k{number}"}
    if operation != "delete":
        commit["record"] = {"text": plain(number)["text"], "createdAt": "2999-01-01T00:00:00Z", **record}
    return {"did": did, "time_us": (START + 60 * number) * 10**6, "kind": "commit", "commit": commit}


def bluesky_v2(number, operation="create", **record):
    payload = {"seq": number, "did": "did:plc:ada", "time": "2023-11-14T22:13:20Z"}
    return v2_message("commit", **payload, **bluesky_v1(number, operation, **record)["commit"])


def v2_message(kind, **payload):
    return {"$type": "message", "payload": {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", **payload}}


def status(content="<p>The bus was late</p>", **fields):
    return {
        "id": "11",
        "created_at": "2023-11-14T22:13:20.000Z",
        "url": "https://town.example/@ada/11",
        "visibility": "public",
        "spoiler_text": "",
        "content": content,
        "favourites_count": 4,
        "reblog": None,
        "account": {"id": "7", "acct": "ada"},
    } | fields


def tweet_v1(**fields):
    user = {"id": 7, "id_str": "7"}
    return {"id_str": "11", "created_at": "Tue Nov 14 22:13:20 +0000 2023", "text": "The bus", "user": user} | fields


def tweet_v2(**fields):
    ids = {"id": "11", "author_id": "7", "edit_history_tweet_ids": [fields.get("id", "11")]}
    return ids | {"created_at": "2023-11-14T22:13:20.000Z", "text": "The bus"} | fields


def reddit(**fields):
    return {"id": "a1", "author": "ada", "created_utc": START, "subreddit": "Town", "score": 5} | fields


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


class Bookmarks(dict):
    """What a followed file needs of a store."""

    bookmark, set_bookmark = dict.get, dict.__setitem__

    def has_seen(self, identity):
        return False
