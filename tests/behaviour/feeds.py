"""Made-up accounts that post like people, and like machines."""

import random
from itertools import chain

from polar_stream.feeds.records.plain import to_draft
from polar_stream.post import Post
from tests.feeds.support import START

_WORDS = [a + b + c for a in "bdfgkmprst" for b in ("a", "e", "i", "o", "ou") for c in ("n", "l", "rk", "st")]


def words(rng, fewest, most):
    return " ".join(rng.choices(_WORDS, k=rng.randint(fewest, most)))


def forum(rng):
    return words(rng, 3, rng.choice([4, 12, 40]))


def tweet(rng):
    return rng.choice(["{}", "{}", "@bo {}", "RT @bo: {}", "{} https://t.co/a", "{} #bus"]).format(words(rng, 3, 16))


def headline(rng):
    return f"{words(rng, 8, 11)} https://example.org/{rng.getrandbits(30)}"


def form_letter(rng):
    return f"{words(rng, 0, 2)} we are hiring in your town so apply today and join the team" + rng.choice(["", " #job"])


def account(name, write, posts, pause=None):
    """Without a `pause`, in seconds, the posts have no time."""
    rng = random.Random(name)
    times = [pause and START + 7 + n * pause + rng.randrange(3) for n in range(posts)]
    return [{"author": name, "id": str(n), "text": write(rng), "time": time} for n, time in enumerate(times)]


def crowd(write, accounts, posts=16):
    return [*chain.from_iterable(account(f"{write.__name__}{n}", write, posts) for n in range(accounts))]


def as_post(record):
    post = to_draft(record).finish()
    return post if isinstance(post, Post) else post.post
