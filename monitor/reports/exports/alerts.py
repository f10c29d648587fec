"""`export DIR alerts`."""

from typing import TYPE_CHECKING

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.notes import note
from telluria.monitor.reports.exports.options import ExportOptions
from telluria.monitor.store.database import Store

if TYPE_CHECKING:
    pass


def export_alerts(store: Store, config: Config, options: ExportOptions) -> None:
    if options.out is None:
        raise InputError("alerts are CAP files, so give --out FOLDER")
    options.out.mkdir(parents=True, exist_ok=True)
    query = "SELECT identifier, cap FROM alert_messages WHERE sent_us >= ? AND sent_us < ?"
    rows = store.rows(query, options.start_us, options.end_us)
    for identifier, document in rows:
        (options.out / f"{identifier}.xml").write_bytes(document)
    note(f"CAP files written to {options.out}: {len(rows)}")
