"""Sentences that differ in little but whether they are hateful, from the templates in examples/hate."""

import random

from models.data import Row, as_row, example_lines, tenth

HARMLESS = ("neutral", "positive", "negated", "counter", "news", "rude", "dialect")


def contrast_rows(fillings: int, seed: int = 0) -> list[Row]:
    """Each template filled so many times. A template's sentences share its tenth, and carry its file as `kind`."""
    rng = random.Random(seed)
    groups, others = ([line.split("\t") for line in example_lines(f"hate/{name}.tsv")] for name in ("groups", "others"))
    hateful = example_lines("hate/hateful.txt")

    def fill(template: str, names: list[list[str]]) -> str:
        group, one = rng.choice(names)
        text = template.replace("{hate}", rng.choice(hateful).rstrip("."))
        text = text.replace("{group}", group).replace("{one}", one)
        return text[0].upper() + text[1:]

    plan = [("hateful", hateful, groups, 2 * fillings), ("unprotected", hateful, others, max(1, fillings // 2))]
    plan += [(kind, example_lines(f"hate/{kind}.txt"), groups, fillings) for kind in HARMLESS]
    rows = []
    for kind, templates, names, times in plan:
        label = "hate" if kind == "hateful" else "none"
        for template in templates:
            for text in dict.fromkeys(fill(template, names) for _ in range(times)):
                rows += as_row({"author": template, "text": text, "post_label": label, "kind": kind}, tenth(template))
    return rows
