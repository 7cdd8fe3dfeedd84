"""The quality table: `hate` beside other tools, on posts that it was not fitted or tuned on."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import baselines
from benchmarks.common import auroc, on_data, print_table, share
from models.data import TEST, TIMELINES, Data, Sample
from models.hate import fit_hate
from models.hate_posts import HATEFUL, SOURCES, dialect, swearing
from polar_stream.axes.axis import Axis
from polar_stream.pipeline.opening import ModelsAndAxes

POSITIVE = (*HATEFUL, "hateful")
SETS = {  # the source, and its labels that count as negative
    "Stormfront": ("stormfront", "noHate"),
    "HateXplain, against normal": ("hatexplain", "normal"),
    "HateXplain, against normal and offensive": ("hatexplain", "normal", "offensive"),
    "Davidson, against neither": ("davidson", "neither"),
    "HateCheck": ("hatecheck", "non-hateful"),
}


def heads(sample: Sample) -> dict[str, np.ndarray]:
    return baselines.toxic_bert_heads([row.post.text for row in sample.rows])


def labelled(data: Data, name: str) -> tuple[Sample, np.ndarray]:
    """The posts of one of `SETS` that nothing was fitted on, and which of them are hateful."""
    source, *negative = SETS[name]
    sample = (data.unseen(source) if source in SOURCES else data.sample(source)).labelled(*POSITIVE, *negative)
    return sample, np.array([row.label in POSITIVE for row in sample.rows])


def comparison(data: Data, hate: Axis) -> Iterator[list[object]]:
    """A tool with several scores gets its best one, chosen on the very set that it is judged on."""
    without = {source: fit_hate(data, without=source) for source in SOURCES}
    for name, (source, *_) in SETS.items():
        sample, truth = labelled(data, name)
        several = heads(sample), baselines.polar_s(data, sample)
        best = [max(found.values(), key=lambda scores, y=truth: roc_auc_score(y, scores)) for found in several]
        ours = [data.scores(axis, sample) for axis in (hate, without.get(source, hate))]
        yield [name, len(truth), *(auroc(truth, s) for s in (*ours, *best, baselines.keywords(data, sample)))]


def hatecheck(data: Data, hate: Axis) -> None:
    sample = data.sample("hatecheck").labelled("hateful", "non-hateful")
    ours, theirs = data.scores(hate, sample) > hate.threshold, heads(sample)["toxic"] > 0.5
    label, function, target = (
        np.array([row.fields[name] or "none" for row in sample.rows])
        for name in ("post_label", "functionality", "target")
    )
    groups = {name: function == name for name in sorted(set(function), key=lambda name: name.split("_")[-1] + name)}
    groups |= {f"all `{start}*`": np.char.startswith(function, start) for start in ("ident_", "counter_")}
    rows = ([name, rows.sum(), share(ours[rows]), f"{theirs[rows].mean():.0%}"] for name, rows in groups.items())
    print_table(["HateCheck functionality", "Cases", "`hate` hits", "toxic-bert hits"], rows)
    print_table(
        ["HateCheck target", "Hateful cases hit", "Other cases hit"],
        (
            [name, *(share(ours[(target == name) & (label == side)]) for side in ("hateful", "non-hateful"))]
            for name in sorted(set(target) - {"none"})
        ),
    )


@on_data
def main(data: Data, loaded: ModelsAndAxes) -> None:
    """Post AUROC of hate and other tools, HateCheck in detail, and every axis's hits on ordinary posts."""
    axes = {axis.name: axis for axis in loaded.axes}
    tools = ["`hate`", "`hate`, fitted without this source", "toxic-bert", "POLAR's `s`", "Keywords"]
    print_table(["AUROC", "Posts", *tools], comparison(data, axes["hate"]))
    hatecheck(data, axes["hate"])

    samples = {name: data.sample(name).part(TEST) for name in TIMELINES}
    for source, label in (("stormfront", "hate"), ("hatexplain", "hatespeech"), ("davidson", "offensive")):
        samples[f"{source}, {label}"] = data.sample(source).part(TEST).labelled(label)
    tweets = data.sample("davidson").part(TEST).labelled("offensive", "neither")
    samples |= {"davidson, swearing without slurs": swearing(tweets), "davidson, reclaimed word": dialect(tweets)}
    offensive = np.array([row.label == "offensive" for row in tweets.rows])
    print_table(
        ["Hits", *samples, "AUROC, davidson's offensive against neither"],
        (
            [
                f"`{name}`",
                *(f"{np.mean(data.scores(axis, sample) > axis.threshold):.2%}" for sample in samples.values()),
                auroc(offensive, data.scores(axis, tweets)),
            ]
            for name, axis in axes.items()
            if axis.kind != "repetition"
        ),
    )


if __name__ == "__main__":
    main()
