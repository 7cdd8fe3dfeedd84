import os
import subprocess
import sys
import uuid

import pytest
from hypothesis import settings

from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.settings import Settings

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
    command = [sys.executable, "-m", "tests.mock_cluster"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
        yield cluster.stdout.readline().strip()


@pytest.fixture
def topic(broker):
    return f"kafka://{broker}/posts-{uuid.uuid4().hex[:8]}"
