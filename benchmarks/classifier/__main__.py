"""Print the classifier's tables in Markdown: python -m benchmarks.classifier DATA"""

import argparse
from pathlib import Path

from benchmarks.classifier import tables
from models.classifier.sets import Sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--old", type=Path, help="a checkout of version 0.2.0, to compare with")
    arguments = parser.parse_args()
    sets = Sets(arguments.data)
    others = (tables.trials, tables.false_hits, tables.disguises, tables.languages, tables.speed)
    for rows in (tables.ranking(sets, arguments.old), *(table(sets) for table in others)):
        heading = next(rows)
        for row in (heading, ["---"] * len(heading), *rows):
            print("|", " | ".join(row), "|")
        print(flush=True)


if __name__ == "__main__":
    main()
