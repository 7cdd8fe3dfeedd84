"""Model-written posts of communities that lie at known places between tea and coffee."""

import csv
import random

TEA = ["green tea", "a teapot", "oolong leaves", "herbal tea", "a tea ceremony", "loose leaf tea"]
COFFEE = ["espresso", "a coffee grinder", "roasted beans", "black coffee", "a cappuccino", "filter coffee"]
SHAPES = ["I really enjoy {} in the {}", "We talked about {} all {}", "Nothing is better than {} on a cold {}"]
HOURS = ["morning", "evening", "afternoon", "night", "weekend"]
COFFEE_SHARES = {"tea": 0, "mostly_tea": 0.25, "both": 0.5, "mostly_coffee": 0.75, "coffee": 1}
ORDER = list(COFFEE_SHARES)
PAIR = ["--pair", "tea:coffee"]


def texts(share, count, seed=0):
    """The first `share` of them are about coffee."""
    rng = random.Random(f"{share} {seed}")
    drinks = (rng.choice(COFFEE if number < share * count else TEA) for number in range(count))
    return [rng.choice(SHAPES).format(drink, rng.choice(HOURS)) for drink in drinks]


def posts_of(community, share, count=32, seed=0, **fields):
    return [
        {"author": f"member-of-{community}", "text": text, "community": community, "id": f"{community}-{seed}-{number}"}
        | fields
        for number, text in enumerate(texts(share, count, seed))
    ]


def drinks(count=32, seed=0, **fields):
    return [post for name, share in COFFEE_SHARES.items() for post in posts_of(name, share, count, seed, **fields)]


def column(rows, name):
    return [row[name] for row in rows]


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def is_png(path):
    return path.read_bytes().startswith(b"\x89PNG")
