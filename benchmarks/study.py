"""The figures of docs/study.md: python -m benchmarks.study blank|small|rate|padding DATA"""

import time
from pathlib import Path

import click
import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from benchmarks.common import auroc, print_table
from polar_stream.embedding.encoder import Models
from polar_stream.history.posts import read_posts
from polar_stream.research.study.batches import masked
from polar_stream.research.study.model import AuthorModel
from polar_stream.research.study.recipe import Recipe
from polar_stream.research.study.result import Study
from polar_stream.research.study.run import run_study
from polar_stream.settings import Settings

SETS = {"stormfront": ("hate", "hate"), "botornot_en": ("bot_human", "bot")}  # the word lists, and the positive label

folder = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))


def study(data: Path, name: str, recipe: Recipe, sample: float = 1) -> Study:
    lists, positive = SETS[name]
    return run_study(
        data / f"{name}.jsonl.gz",
        attributes=[data / f"polar_attributes_{lists}.json"],
        labels=data / f"{name}.labels.csv",
        positive=positive,
        recipe=recipe,
        settings=Settings(sample=sample, threads=1),
    )


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@folder
def blank(data: Path) -> None:
    """What a token that saw no text scores in the paper's model."""
    summary = study(data, "stormfront", Recipe(epochs=0), sample=0.05).summary
    print_table(["Axis", "s", "p"], ([axis.pair, f"{axis.s_blank:.2f}", f"{axis.p_blank:.4f}"] for axis in summary))


@main.command()
@folder
@click.option("--learning-rate", default=Recipe.learning_rate)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Keep each study's files here.")
def small(data: Path, learning_rate: float, out: Path | None) -> None:
    """The paper's recipe on the small BERT."""
    for name in SETS:
        result = study(data, name, Recipe(model=Models().words_model, learning_rate=learning_rate))
        if out:
            result.save(out / name)
        truth = np.array([label == result.about["positive"] for label in result.labels])
        posts, seconds = sum(map(len, result.times)), result.about["training_cpu_seconds"]
        print(f"\n{name}: {len(truth)} authors, {truth.sum()} positive, {posts} posts, {seconds:.0f} CPU-seconds")
        rows = (
            [
                axis.pair.name,
                f"{axis.summary.mean_s_minus_blank:+.3f}",
                f"{axis.summary.mean_s:.2f}",
                f"{axis.summary.share_significant:.0%}",
                auroc(truth, axis.s),
            ]
            for axis in result.axes
        )
        print_table(["Axis", "Mean s minus blank", "Mean s", "Significant", "AUROC"], rows)


@main.command()
@folder
@click.option("--sample", default=0.08, help="The share of Stormfront's authors.")
def rate(data: Path, sample: float) -> None:
    """Training the paper's model on one thread. A post counts once, after all 4 epochs."""

    def row(bfloat16: bool) -> list[object]:
        about = study(data, "stormfront", Recipe(bfloat16=bfloat16, device="cpu"), sample).about
        posts, seconds = about["epochs"][0]["posts"], about["training_cpu_seconds"]
        return [about["recipe"]["bfloat16"], posts, f"{seconds:.0f}", f"{posts / seconds:.1f}"]

    print_table(["bfloat16", "Posts", "CPU-seconds", "Posts per CPU-second"], map(row, (True, False)))


@main.command()
@folder
@click.option("--posts", default=24)
def padding(data: Path, posts: int) -> None:
    """One gradient of the paper's model in float32: as a study takes it, and padded with logits everywhere."""
    torch.set_num_threads(1)
    recipe, rng = Recipe(), np.random.default_rng(0)
    model = AuthorModel(recipe.model, recipe.max_tokens)
    model.add_authors(1)
    model.network.train()
    texts = [post.words for batch in read_posts([data / "stormfront.jsonl.gz"], Settings()) for post in batch]
    drawn = model.tokenize([texts[at] for at in rng.choice(len(texts), posts, replace=False)])
    examples = [masked(0, ids, model.vocabulary, recipe, rng) for ids in drawn]
    shown = pad_sequence([torch.from_numpy(example.shown) for example in examples], True)
    answers = pad_sequence([torch.from_numpy(np.where(e.asked, e.ids, -100)) for e in examples], True, -100)
    began = time.process_time()
    model.mlm_loss(examples).backward()
    packed = time.process_time()
    model.network.set_attn_implementation("sdpa")
    model.network(shown, attention_mask=shown != 0, labels=answers).loss.backward()
    rows = (
        ["study", int((shown != 0).sum()), int((answers >= 0).sum()), f"{packed - began:.1f}"],
        ["padded", shown.numel(), shown.numel(), f"{time.process_time() - packed:.1f}"],
    )
    print_table(["Batch", "Positions", "Rows of logits", "CPU-seconds"], rows)


if __name__ == "__main__":
    main()
