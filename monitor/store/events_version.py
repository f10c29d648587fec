"""A cheap sign that the catalogue has changed."""

from telluria.monitor.store.database import Store


def events_version(store: Store) -> tuple[int | None, int | None]:
    """A value that changes whenever a report is added, revised or withdrawn."""
    added = store.value("SELECT max(rowid) FROM events")
    return added, store.value("SELECT max(replaced_us) FROM events WHERE replaced_us IS NOT NULL")
