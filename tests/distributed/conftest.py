import pytest

from topicset.distributed.cluster import connected


@pytest.fixture(scope="session")
def client():
    """A real scheduler with two worker processes, on loopback."""
    with connected("local", 2) as client:
        yield client
