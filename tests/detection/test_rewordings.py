"""With the real views, and an axis on which every post hits."""

import json

import pytest

from polar_stream import Monitor, Settings
from polar_stream.demo.feed import sentences

REMARK = [
    "The bus company is useless and should be shut down",
    "Shut the useless bus company down",
    "This bus company is so useless, close it down",
    "They should close that hopeless bus company",
    "Honestly the bus company is useless. Shut it.",
    "What a useless bus firm, it ought to be shut down",
    "Close down the bus company, it is useless",
    "The bus operator is hopeless and needs shutting down",
    "Useless bus company, time to shut it down",
    "Somebody please shut down this useless bus company",
    "Our bus company is worthless and must be closed",
    "A bus company this useless should not stay open",
]


@pytest.mark.parametrize(
    ("texts", "apart", "raised"), [(REMARK, 20, 0), (REMARK, 7200, 1), (sentences("ordinary")[:12], 20, 1)]
)
def test_rewordings_within_minutes_are_one_piece_of_evidence(tmp_path, texts, apart, raised):
    axis = {"pos": ["bus"], "neg": ["cake"], "alerts": True, "threshold": -99, "floor": 0.01}
    (tmp_path / "all.json").write_text(json.dumps({"all": axis}))
    posts = [{"author": "ada", "text": text, "time": 1.7e9 + apart * n} for n, text in enumerate(texts)]
    with Monitor(Settings(axes=[str(tmp_path / "all.json")])) as monitor:
        assert monitor.watch(posts).raised == raised
