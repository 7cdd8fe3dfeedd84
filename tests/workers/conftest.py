from contextlib import closing

import pytest

from tests.workers.postgres import Cluster
from tests.workers.receiver import Receiver
from tests.workers.support import SECRET


@pytest.fixture(scope="session")
def cluster():
    with closing(Cluster()) as cluster:
        yield cluster


@pytest.fixture
def database(cluster, monkeypatch):
    monkeypatch.setenv("POLAR_STREAM_SECRET", SECRET)
    return cluster.new_database()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


@pytest.fixture(params=["folder", "database"])
def state(request):
    """Each kind of store in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver
