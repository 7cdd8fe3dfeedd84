"""Sentences that differ in little but whether they are hateful, from the templates in examples/hate."""

import random
import re
from collections.abc import Iterator

from models.data import Row, as_row, example_lines, tenth

HARMLESS = ("neutral", "positive", "negated", "counter", "news", "rude", "dialect")
_FILLINGS = 8
_OPENINGS = ("", "", "", "", "Honestly, ", "tbh ", "Say what you like: ", "Just my opinion, but ", "Let me be clear. ")


def contrast_rows() -> list[Row]:
    """A template's sentences share its tenth, and carry its file as `kind`."""
    rng = random.Random(0)
    groups, others = (_table(name) for name in ("groups", "others"))
    hateful = example_lines("hate/hateful.txt")

    def fill(template: str, names: list[list[str]]) -> str:
        group, one = rng.choice(names)
        text = template.replace("{hate}", rng.choice(hateful).rstrip("."))
        text = text.replace("{group}", group).replace("{one}", one)
        return text[0].upper() + text[1:]

    plan = [("hateful", hateful, groups, 2 * _FILLINGS), ("unprotected", hateful, others, _FILLINGS // 2)]
    plan += [(kind, example_lines(f"hate/{kind}.txt"), groups, _FILLINGS) for kind in HARMLESS]
    sentences = [
        (kind, template, fill(template, names))
        for kind, templates, names, times in plan
        for template in templates
        for _ in range(times)
    ]
    sentences += [(kind, shape, fill(text, groups)) for kind, shape, text in _shapes(rng)]
    rows = []
    for kind, template, text in dict.fromkeys(sentences):
        label = "hate" if kind in ("hateful", "cold") else "none"
        rows += as_row({"author": template, "text": text, "post_label": label, "kind": kind}, tenth(template))
    return rows


def _shapes(rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """A sentence encoder sees a sentence's subject far more than its stance. Here only the stance differs."""
    for kind, column in (("warm", 1), ("cold", 2)):
        words = {line[0]: line[column].split(",") for line in _table("valence")}
        slot = re.compile(rf"{{({'|'.join(words)})}}")
        for shape in example_lines("hate/shapes.txt") * 3 * _FILLINGS:
            parts = [rng.choice(words[part]) if odd % 2 else part for odd, part in enumerate(slot.split(shape))]
            yield kind, shape, rng.choice(_OPENINGS) + "".join(parts)


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in example_lines(f"hate/{name}.tsv")]
