"""`export DIR alerts`."""

from pathlib import Path

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.store.alert_views import Visibility, visible_messages
from telluria.monitor.store.alerts import cap_documents
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store


def export_alerts(
    store: Store,
    config: Config,
    out: Path | None = None,
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
    unreleased: bool = False,
) -> None:
    """Write one CAP file for each released message, as it was issued.

    Nothing in a CAP file shows that it awaits approval or was rejected. So such files are written only on
    request, and to a folder of their own.
    """
    if out is None:
        raise InputError("alerts are CAP files, so give --out FOLDER")
    released = {
        message.identifier for message in visible_messages(store, Visibility(staff=True), since_us=start_us)
    }
    documents = dict(map(tuple, cap_documents(store, start_us, end_us)))

    def write(folder: Path, identifiers: set[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for identifier in identifiers:
            (folder / f"{identifier}.xml").write_bytes(documents[identifier])
        note(f"CAP files written to {folder}: {len(identifiers)}")

    write(out, documents.keys() & released)
    if (others := documents.keys() - released) and unreleased:
        write(out / "unreleased", others)
    elif others:
        note(f"Messages left out, since they were not released: {len(others)}. --unreleased writes them too.")
