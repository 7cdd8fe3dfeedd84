"""Every figure of docs/speed.md, or those of the PARTs named. Run it on a quiet Linux machine."""

from pathlib import Path

import click
from joblib import cpu_count

from benchmarks.speed import commands, feeds, latency, meaning, precision, rates, stages

PARTS = {
    "rates": rates,
    "feeds": feeds,
    "latency": latency,
    "stages": stages,
    "commands": commands,
    "meaning": meaning,
    "precision": precision,
}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("parts", metavar="[PART]...", nargs=-1, type=click.Choice(list(PARTS)))
def main(folder: Path, parts: tuple[str, ...]) -> None:
    print(f"{cpu_count()} cores")
    for part in parts or PARTS:
        PARTS[part].run(folder)


if __name__ == "__main__":
    main()
