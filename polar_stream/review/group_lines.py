"""What a group's members shared, and when."""

from collections.abc import Iterator
from typing import NotRequired, TypedDict

from polar_stream.detection.subject import Group
from polar_stream.text.times import format_time

TOP_SHARED = 10


class SharedLine(TypedDict):
    """One post of one member. What it says, and where it is, come only with `reveal`."""

    author: str
    time: str | None
    id: NotRequired[str | None]
    url: NotRequired[str | None]
    text: NotRequired[str]


def shared(group: Group, reveal: bool, most: int | None = None) -> list[SharedLine]:
    """The earliest first."""
    posts = sorted(((hit, one) for one in group.members for hit in one.evidence), key=lambda post: post[0].time or 0)
    return [
        SharedLine(author=one.account, time=format_time(hit.time), id=hit.id, url=hit.url, text=hit.text)
        if reveal
        else SharedLine(author=one.token, time=format_time(hit.time))
        for hit, one in posts[:most]
    ]


def shared_as_text(posts: list[SharedLine]) -> Iterator[str]:
    for post in posts:
        id = post.get("id")
        yield "  " + "  ".join(filter(None, [post["time"], post["author"], id and f"id {id}", post.get("url")]))
        if "text" in post:
            yield f"    {' '.join(post['text'].split())}"
