"""A researcher's commands: communities, study and export."""

import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from polar_stream.cli.options import MODELS, READING, Command, with_settings
from polar_stream.errors import PolarError
from polar_stream.research.study.recipe import Recipe
from polar_stream.social_axes.method import ENCODERS, Method
from polar_stream.system.private_files import make_folder
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


def _field(owner: type, flag: str, help: str) -> Command:
    """A flag for the dataclass field of the same name, with its default."""
    default = getattr(owner, flag.partition("/")[0][2:].replace("-", "_"))
    return click.option(flag, default=default, show_default=True, help=help)


def _make_out(folder: Path, names: Iterable[str], inputs: list[str | Path | None]) -> None:
    from polar_stream.outputs.exports.overwriting import check_outputs

    check_outputs((folder / name for name in names), inputs)
    make_folder(folder)


@click.command()
@click.argument("posts", metavar="[POSTS]...", nargs=-1)
@click.option(
    "--pair",
    "pairs",
    metavar="LEFT:RIGHT",
    multiple=True,
    required=True,
    help="Two communities, or files of outside texts, that differ mainly on the axis. May be repeated.",
)
@click.option(
    "--encoder",
    metavar="NAME,...",
    multiple=True,
    help=f"words, meaning, terms, fasttext, fasttext:FILE or any sentence encoder. Default: {','.join(ENCODERS)}.",
)
@_field(Method, "--augment/--no-augment", "Add like pairs, up to 10 in all, as the paper does.")
@_field(Method, "--whiten/--no-whiten", "Centre and whiten embeddings, which the paper does not.")
@click.option("--top", type=int, metavar="N", help="Only each community's N posts with the most votes.")
@click.option("--by-year", is_flag=True, help="A ranking for each year.")
@click.option("--by-file", is_flag=True, help="Rank the files, not the communities in them.")
@_field(Method, "--at-least", "Leave out communities with fewer posts.")
@_field(Method, "--bootstrap", "Draws for the intervals; 0 for none.")
@_field(Method, "--pulls", "Posts toward each side, for each community, in --out.")
@click.option("--vectors", type=_FOLDER, metavar="FOLDER", help="Keep posts and vectors, to resume or to rank again.")
@click.option("--reference", type=_FILE, metavar="CSV", help="A ranking to compare with: community and a score.")
@click.option("--reference-column", metavar="NAME", help="The column of its scores. Default: score.")
@click.option("--extremes", type=click.IntRange(2), metavar="N", help="Compare only N from each end of the reference.")
@click.option(
    "--out", type=_FOLDER, metavar="FOLDER", help="Also write charts, the pairs and the posts that pull most."
)
@with_settings("state", *MODELS, *READING)
def communities(
    settings: Settings,
    posts: tuple[str, ...],
    pairs: tuple[str, ...],
    encoder: tuple[str, ...],
    pulls: int,
    vectors: Path | None,
    reference: Path | None,
    reference_column: str | None,
    extremes: int | None,
    out: Path | None,
    **choices: Any,
) -> None:
    """Rank communities from LEFT to RIGHT by their text, and print CSV.

    POSTS are files of posts with a community, or text files, each of which is one corpus. Without POSTS the
    communities come from --vectors, or from the store in --state.
    """
    from polar_stream.research.communities.comparison import FEWEST, read_reference
    from polar_stream.research.communities.result import RankingFile
    from polar_stream.research.communities.run import rank_communities
    from polar_stream.social_axes.ranking import Place

    if not reference and (reference_column or extremes):
        raise click.UsageError("--reference-column and --extremes need --reference")
    names = [name.strip() for item in encoder for name in item.split(",") if name.strip()]
    method = Method(encoders=names, pulls=pulls if out else 0, **choices)
    known = read_reference(reference, reference_column) if reference else None
    if out:
        _make_out(out, RankingFile, [*posts, reference])
    more = [item for item in posts if ":" in item and "://" not in item and not os.path.lexists(item)]  # --pair A:B C:D
    files = [item for item in posts if item not in more]
    ranking = rank_communities(*files, pairs=[*pairs, *more], method=method, vectors=vectors, settings=settings)
    if added := [f"{pair.left}:{pair.right}" for pair in ranking.pairs if pair.added and pair.year is None]:
        log.info("added the pairs %s", ", ".join(added))
    if out:
        ranking.save(out, known, extremes)
    write_csv(sys.stdout, Place._fields, ranking.places)
    if known is not None:
        if not (agreements := ranking.compare(known, extremes)):
            raise PolarError(f"{reference} must give differing scores to at least {FEWEST} of the ranked communities")
        for (year, with_seeds), figures in agreements.items():
            scope = ("" if year is None else f"{year}, ") + ("with" if with_seeds else "without")
            measures = "tau %.2f, AUROC %.2f, RBO %.2f, 2WRBO %.2f, H&HRBO %.2f"
            log.info(f"%s the seeds, %d communities: {measures}", scope, *figures)


@click.command()
@click.argument("posts", metavar="POSTS...", nargs=-1, required=True)
@click.option(
    "--attributes", type=_FILE, multiple=True, help="Word lists in POLAR's format. Default: the built-in ones."
)
@click.option("--labels", type=_FILE, metavar="CSV", help="The columns author and label. Default: the posts' labels.")
@click.option("--positive", metavar="LABEL", help="The positive label for AUROC. Default: bot or hate.")
@click.option(
    "--out", type=_FOLDER, metavar="FOLDER", default="study", show_default=True, help="For tables and charts."
)
@_field(Recipe, "--model", "A masked language model, by name or folder.")
@_field(Recipe, "--epochs", "With 0, only the blank token's figures mean anything.")
@_field(Recipe, "--frozen-epochs", "The first ones, in which only the word embeddings learn.")
@_field(Recipe, "--batch-size", "Posts in a step.")
@_field(Recipe, "--learning-rate", "AdamW's, at its peak.")
@_field(Recipe, "--word-masking", "The share of words that are masked.")
@_field(Recipe, "--author-masking", "The share of authors' tokens that are masked.")
@_field(Recipe, "--alignment", "The weight of the alignment term.")
@_field(Recipe, "--posts-per-epoch", "The most of one author.")
@_field(Recipe, "--max-tokens", "Of a post.")
@_field(Recipe, "--device", "cpu, cuda, cuda:N or mps; auto takes a GPU if there is one.")
@_field(Recipe, "--bfloat16/--no-bfloat16", "Where the device has it in hardware.")
@with_settings("state", "reveal", "languages", "threads", *READING)
def study(
    settings: Settings,
    posts: tuple[str, ...],
    attributes: tuple[Path, ...],
    labels: Path | None,
    positive: str | None,
    out: Path,
    **choices: Any,
) -> None:
    """Run POLAR's batch method: train a token for each author, and test it against word lists.

    Prints CSV with a row for each axis. --min-posts is 2 unless given, and --seed also seeds the training.
    """
    from polar_stream.cli.looks import log_all_revealed
    from polar_stream.research.study.result import StudyFile
    from polar_stream.research.study.run import run_study
    from polar_stream.research.study.scoring import AxisSummary

    recipe = Recipe(**choices, **settings.model_dump(include={"min_posts", "seed"}, exclude_unset=True))
    _make_out(out, StudyFile, [*posts, *attributes, labels])
    if settings.state:
        log_all_revealed(settings)
    result = run_study(
        *posts, attributes=attributes, labels=labels, positive=positive, recipe=recipe, settings=settings
    )
    result.save(out)
    write_csv(sys.stdout, AxisSummary._fields, result.summary)
    log.info("wrote %s; read mean_s_minus_blank, since a token that saw no text already scores s_blank", out)


@click.command()
@click.argument("folder", type=_FOLDER)
@click.option("--format", type=click.Choice(["parquet", "csv"]), default="parquet", show_default=True)
@click.option(
    "--table",
    "tables",
    type=click.Choice(["vectors", "scores", "months", "communities"]),
    multiple=True,
    help="May be repeated. Default: all.",
)
@with_settings("state", "reveal")
def export(settings: Settings, folder: Path, format: Literal["parquet", "csv"], tables: tuple[str, ...]) -> None:
    """Write a store's vectors, scores and author-by-month means into FOLDER."""
    from polar_stream.cli.looks import log_all_revealed
    from polar_stream.outputs.exports.tables import export

    log_all_revealed(settings)
    for path, rows in export(settings, folder, format, tables).items():
        log.info("wrote %s: %d rows", path, rows)


COMMANDS = [communities, study, export]
