"""What all charts share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

from matplotlib import rc_context
from matplotlib.figure import Figure

from polar_stream.system.private_files import replacing
from polar_stream.text.escaping import printable

BLUE, RED, GREY = "#0072b2", "#d55e00", "#8c8c8c"  # told apart with any colour vision
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
_LONGEST = 32


@contextmanager
def chart(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Sizes are in inches. A name with dollar signs in it stays text."""
    with rc_context(_STYLE), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
        yield figure
        with replacing(path) as partial:
            figure.savefig(partial)


def caption(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…"
