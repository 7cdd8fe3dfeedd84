"""Rebuild the shipped reference and axes: `python -m models DATA_FOLDER [--profile fast]`."""

from pathlib import Path
from typing import Literal

import click

from models.data import FIT, TIMELINES, Data
from models.from_examples import DESCRIPTIONS, fit_from_examples
from models.hate import fit_hate
from models.voice import fit_voice
from polar_stream.axes import codec
from polar_stream.axes.axis import Axis
from polar_stream.axes.catalog import BUILTIN
from polar_stream.axes.reference import Reference, ReferenceBuilder

REFERENCE_POSTS = 8000  # of each set, so that chat, forum and formal prose weigh the same


def survey(data: Data) -> Reference:
    found = ReferenceBuilder(data.encoder)
    for name in TIMELINES:
        found.add(data.encoder.encode(data.sample(name).part(FIT).draw(REFERENCE_POSTS).texts))
    return found.reference()


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--profile", type=click.Choice(["full", "fast"]), default="full")
def main(folder: Path, profile: Literal["full", "fast"]) -> None:
    data = Data(folder, profile)
    target = BUILTIN / data.encoder.fingerprint
    (target / "axes").mkdir(parents=True, exist_ok=True)

    def ship(axis: Axis, more: str = "") -> None:
        (target / "axes" / f"{axis.name}.json").write_bytes(axis.encode())
        print(f"{axis.name}: floor {axis.floor}, usual {axis.usual:.4f}, recall {axis.recall:.2f}{more}", flush=True)

    ship(fit_hate(data))
    ship(fit_voice(data))
    reference = survey(data)
    (target / "reference.json").write_bytes(codec.encode(reference))
    for name in DESCRIPTIONS:
        fit = fit_from_examples(name, data, reference)
        ship(fit.axis, f", cross-validated AUROC {fit.auroc:.3f}")


if __name__ == "__main__":
    main()
