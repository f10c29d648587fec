import pytest

from telluria.ingest.notes import collected_notes


@pytest.fixture
def said():
    """A function that gives the notes so far, as one text."""
    with collected_notes() as notes:
        yield lambda: "\n".join(notes)
