"""Tweets and notices of Twitter's API: v1.1, v2, and twarc's flat JSON and CSV."""

import html

from polar_stream.feeds.records.paths import Fields, dig, first, joined, required
from polar_stream.feeds.records.plain import ACCOUNT, plain_names

_NOTICES = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "withheld", "disconnect", "warning", "friends"}
    | {"user_delete", "user_undelete", "user_protect", "user_unprotect", "user_suspend", "user_unsuspend", "tweet_edit"}
    | {"meta", "errors", "includes", "__twarc"}  # a page without tweets
)
_PLAIN = ("url", "community", "votes", "label", "repost", "deleted")
_ID_DIGITS = 15  # the fewest that a tweet has had since 2010


def recognises(record: Fields) -> bool:
    if "text" in record or "full_text" in record:
        v1 = "id_str" in record or isinstance(record.get("user"), dict) and "created_at" in record
        return v1 or "author_id" in record or "edit_history_tweet_ids" in record
    return bool(record) and _NOTICES.issuperset(record)


def to_plain(record: Fields) -> Fields | str:
    if "text" in record or "full_text" in record:
        # Any forum's export may have `author_id` and `text`, so what it says in the plain record's fields rules.
        own = {name: record[name] for name in _PLAIN if record.get(name) not in (None, "")}
        return {**tweet(record), **own, "author": required(record, "author_id", "user.id_str", "user.id", "author.id")}
    if record.get("user_delete"):
        return {"author": required(record["user_delete"], "id_str", "id", "user.id"), "deleted": ACCOUNT}
    if deleted := first(record, "delete.status", "delete.tweet"):
        author = first(deleted, "user_id_str", "user_id", "author_id")
        return {"author": author, "id": required(deleted, "id_str", "id"), "deleted": True}
    if not recognises(record):
        raise ValueError('"text" is missing')
    return "notice"


def tweet(record: Fields) -> Fields:
    """A tweet's plain fields, all but its author."""
    # An edit gets a new id; the first of its history is the original's.
    id = first(record, "edit_history_tweet_ids.0", "edit_history.initial_tweet_id", "id_str", "id")
    text = first(record, "note_tweet.text", "extended_tweet.full_text", "full_text", "text")
    references = record.get("referenced_tweets")
    retweets = isinstance(references, list) and any(dig(other, "type") == "retweeted" for other in references)
    surely = len(str(id)) >= _ID_DIGITS or "id_str" in record or "edit_history_tweet_ids" in record
    return {
        "text": html.unescape(joined(text)),
        "id": id,
        "time": record.get("created_at") or plain_names(record).get("time"),
        "url": f"https://x.com/i/web/status/{id}" if id and surely else None,
        "votes": first(record, "favorite_count", "public_metrics.like_count"),
        "repost": retweets or bool(record.get("retweeted_status") or record.get("referenced_tweets.retweeted.id")),
    }
