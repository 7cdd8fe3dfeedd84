"""Rebuild the shipped axes and reference: `python -m models DATA_FOLDER [--profile fast] [--classified]`."""

from pathlib import Path
from typing import Literal

import click

from models.classified import classified_axes
from models.data import FIT, TIMELINES, Data
from models.from_examples import DESCRIPTIONS, fit_from_examples
from polar_stream.axes import codec
from polar_stream.axes.axis import Axis
from polar_stream.axes.catalog import BUILTIN, CLASSIFIED
from polar_stream.axes.reference import Reference, ReferenceBuilder
from polar_stream.embedding.building import hub
from polar_stream.embedding.encoder import Models

REFERENCE_POSTS = 8000  # of each set, so that chat, forum and formal prose weigh the same


def survey(data: Data) -> Reference:
    found = ReferenceBuilder(data.encoder)
    for name in TIMELINES:
        found.add(data.encoder.encode(data.sample(name).part(FIT).draw(REFERENCE_POSTS).texts))
    return found.reference()


def ship(axis: Axis, folder: Path, more: str = "") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{axis.name}.json").write_bytes(axis.encode())
    print(f"{axis.name}: floor {axis.floor}, usual {axis.usual:.4f}, recall {axis.recall:.2f}{more}", flush=True)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--profile", type=click.Choice(["full", "fast"]), default="full")
@click.option("--classified", is_flag=True, help="The classifier's axes, in place of a profile's.")
def main(folder: Path, profile: Literal["full", "fast"], classified: bool) -> None:
    if classified:
        for axis in classified_axes(Data(folder, Models("fast"))):
            ship(axis, CLASSIFIED)
        return
    data = Data(folder, Models(profile, meaning_model=hub.MEANING))  # the view itself, and not its estimate
    target, reference = BUILTIN / data.encoder.fingerprint, survey(data)
    for name in DESCRIPTIONS:
        fit = fit_from_examples(name, data, reference)
        ship(fit.axis, target / "axes", f", cross-validated AUROC {fit.whole.auroc:.3f}")
    (target / "reference.json").write_bytes(codec.encode(reference))


if __name__ == "__main__":
    main()
