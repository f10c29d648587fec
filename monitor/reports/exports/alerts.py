"""`export DIR alerts`."""

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.reports.exports.options import ExportOptions
from telluria.monitor.store.alerts import cap_documents
from telluria.monitor.store.database import Store


def export_alerts(store: Store, config: Config, options: ExportOptions) -> None:
    """Write one CAP file for each message, as it was issued."""
    if options.out is None:
        raise InputError("alerts are CAP files, so give --out FOLDER")
    options.out.mkdir(parents=True, exist_ok=True)
    rows = cap_documents(store, options.start_us, options.end_us)
    for identifier, document in rows:
        (options.out / f"{identifier}.xml").write_bytes(document)
    note(f"CAP files written to {options.out}: {len(rows)}")
