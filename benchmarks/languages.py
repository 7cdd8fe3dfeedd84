"""The language check beside another detector, which needs `pip install lingua-language-detector`."""

import gzip
import json
import random
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import files
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks.common import print_table
from models.data import TEST, tenth
from polar_stream.text.language import language_of
from polar_stream.text.words import own_words

POSTS = 1000  # of each set
ENGLISH = ("reddit_college", "congress", "gitter", "stormfront", "twitter_aae", "davidson", "hatecheck", "hatemoji")
FOREIGN = (
    "hatecheck_multi",
    "de_germeval18",
    "fr_mlma",
    "es_offendes",
    "ar_mlma",
    "hi_uli",
    "youtube_gambling_untimed",
)
TEN = ["es", "de", "fr", "pt", "it", "nl", "pl", "ar", "hi", "zh"]
LEET = str.maketrans("aeios", "43105")


class Detector(NamedTuple):
    skips: Callable[[str], bool]  # in a store for English
    names: Callable[[str], str | None]


def shipped() -> Detector:
    return Detector(lambda words: not language_of(words, ["en"]), lambda words: language_of(words, ["en", *TEN]))


def lingua() -> Detector:
    from lingua import LanguageDetectorBuilder

    detector = LanguageDetectorBuilder.from_all_languages().build()

    def chances(words: str) -> dict[str, float]:
        found = detector.compute_language_confidence_values(words)
        return {one.language.iso_code_639_1.name.lower(): one.value for one in found}

    def skips(words: str) -> bool:
        return max((found := chances(words)).values()) > 20 * found["en"]

    return Detector(skips, lambda words: max(["en", *TEN], key=chances(words).__getitem__))


DETECTORS = {"py3langid": shipped, "lingua-language-detector": lingua}


def sample(folder: Path, name: str) -> dict[str, str | None]:
    """The words of posts from the test part, each with its language where the set gives one."""
    with gzip.open(folder / f"{name}.jsonl.gz") as file:
        rows = [row for row in map(json.loads, file) if tenth(f"{name} {row['author']}") in TEST]
    random.Random(0).shuffle(rows)
    return {words: row.get("language") for row in rows[:POSTS] if (words := own_words(row["text"]))}


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def measure(package: str, sets: dict[str, dict[str, str | None]]) -> dict[str, str]:
    memory, began = resident_megabytes(), time.process_time()
    detector = DETECTORS[package]()
    detector.skips("Hoy no quiero ir a trabajar")
    start, began = time.process_time() - began, time.process_time()
    skipped = {f"`{name}`": list(map(detector.skips, sets[name])) for name in ENGLISH}
    each = (time.process_time() - began) / sum(map(len, skipped.values()))
    short = [words for name in ENGLISH for words in sets[name] if len(words) < 40]
    skipped["those under 40 characters"] = list(map(detector.skips, short))
    skipped["`hatecheck` in leetspeak"] = [detector.skips(words.translate(LEET)) for words in sets["hatecheck"]]
    shares = {f"English skipped: {name}": found for name, found in skipped.items()}
    shares |= {f"Foreign let through: `{name}`": [not detector.skips(one) for one in sets[name]] for name in FOREIGN}
    right = [detector.names(words) == language for words, language in sets["hatecheck_multi"].items()]
    shares["Right one of ten languages: `hatecheck_multi`"] = right
    return {name: f"{np.mean(found):.1%}" for name, found in shares.items()} | {
        "CPU-microseconds an English post": f"{1e6 * each:.0f}",
        "CPU-seconds to load": f"{start:.2f}",
        "Memory, MB": f"{resident_megabytes() - memory:.0f}",
        "Installed, MB": f"{sum(file.size or 0 for file in files(package) or []) / 1e6:.0f}",
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--detector", "packages", type=click.Choice(DETECTORS), multiple=True, default=list(DETECTORS))
def main(folder: Path, packages: tuple[str, ...]) -> None:
    sets = {name: sample(folder, name) for name in (*ENGLISH, *FOREIGN)}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # a fresh process each, for its start and memory
        columns = [pool.submit(measure, package, sets).result() for package in packages]
    print_table(["Measure", *packages], ([name, *(column[name] for column in columns)] for name in columns[0]))


if __name__ == "__main__":
    main()
