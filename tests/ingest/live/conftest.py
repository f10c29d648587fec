import pytest

from telluria.ingest.live import feed


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(feed, "FIRST_RETRY_S", 0.02)
    monkeypatch.setattr(feed, "LAST_RETRY_S", 0.2)
