import pytest


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


@pytest.fixture(params=["folder", "database"])
def state(request):
    """Each kind of store in turn."""
    return request.getfixturevalue(request.param)
