"""The report's content, style and scripts in one private file."""

import base64
import hashlib
import json
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from polar_stream.errors import PolarError
from polar_stream.outputs.report.content import gather
from polar_stream.review.service import ReviewService
from polar_stream.review.shortlist import Selection
from polar_stream.system.private_files import replacing

_SCRIPTS = ("charts.js", "detail.js", "page.js")
_MOST_BYTES = 9000  # for each alert that may be listed, on average


class Written(NamedTuple):
    listed: int
    matching: int


def write_report(path: Path, review: ReviewService, selection: Selection | None = None) -> Written:
    selection = selection or Selection()
    if path.exists() and not (path.is_file() and path.suffix.lower() in (".html", ".htm")):
        raise PolarError(f"{path} exists and is not an HTML file, so it is kept: give another --out")
    try:
        with replacing(path) as partial:
            content = gather(review, selection)
            # Long posts, at several bytes a letter, must not swell the page without bound.
            content["alerts"] = _within(content["alerts"], _MOST_BYTES * max(selection.most, Selection().most))
            partial.write_bytes(render(content))
    except OSError as error:
        raise PolarError(f"cannot write the report to {path}: {error.strerror}") from None
    return Written(len(content["alerts"]), content["matching"])


def render(content: dict[str, Any]) -> bytes:
    """The page's policy lets only its own script and style run, and lets nothing be fetched."""
    library = f"/*\n{_asset('vendor/LICENSE.md')}*/\n{_asset('vendor/chart.umd.min.js')}"
    script, style = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)]), _asset("page.css")
    policy = (
        f"default-src 'none'; script-src {_digest(library)} {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = Template(_asset("page.html"))
    return page.substitute(policy=policy, style=style, library=library, script=script, data=_json(content)).encode()


def _within(alerts: list[Any], budget: int) -> list[Any]:
    for count, alert in enumerate(alerts):
        if (budget := budget - len(_json(alert).encode())) < 0:
            return alerts[:count]
    return alerts


def _json(value: object) -> str:
    """Without a `<`, nothing in it can end the element that holds it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode().replace("<", "\\u003c")


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
