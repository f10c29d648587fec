import pytest

from tests.alerts.receivers import Endpoint, Mailbox


@pytest.fixture
def office():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.fixture
def staff():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server
