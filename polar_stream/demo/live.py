"""The demo's feed without end, as JSON lines: one made-up town after another, each with its bot and its drifter."""

import json
import secrets
import time
from collections.abc import Iterator

import click

from polar_stream.demo.feed import demo_posts


def towns() -> Iterator[dict[str, object]]:
    """Without times: at this pace they would merge an author's posts into bursts."""
    while True:
        town = secrets.token_hex(4)
        for post in demo_posts():
            yield {"id": f"{town}-{post['id']}", "author": f"{post['author']}@{town}", "text": post["text"]}


@click.command(help=__doc__)
@click.option("--rate", type=click.FloatRange(min=0.001), default=5, show_default=True, help="Posts a second.")
def main(rate: float) -> None:
    for post in towns():
        print(json.dumps(post), flush=True)
        time.sleep(1 / rate)


if __name__ == "__main__":
    main()
