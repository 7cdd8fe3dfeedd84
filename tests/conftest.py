import os
import uuid
from contextlib import closing

import pytest
from hypothesis import settings

from harness.commands import SECRET, mock_broker
from harness.postgres import Cluster
from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.settings import Settings
from tests.receiver import Receiver

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoder():
    return Encoder(Models(), Settings().cache)


@pytest.fixture(scope="session")
def broker():
    """HOST:PORT of the broker in POLAR_TEST_KAFKA, or else of librdkafka's mock cluster."""
    if address := os.environ.get("POLAR_TEST_KAFKA"):
        yield address
        return
    with mock_broker() as address:
        yield address


@pytest.fixture
def topic(broker):
    return f"kafka://{broker}/posts-{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="session")
def cluster():
    with closing(Cluster()) as cluster:
        yield cluster


@pytest.fixture
def database(cluster, monkeypatch):
    monkeypatch.setenv("POLAR_STREAM_SECRET", SECRET)
    return cluster.new_database()


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


@pytest.fixture(params=["folder", "database"])
def state(request):
    """Each kind of store in turn."""
    return request.getfixturevalue(request.param)
