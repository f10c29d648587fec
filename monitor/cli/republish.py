"""`telluria republish`."""

from threading import Event

from telluria.ingest.notes import note
from telluria.monitor.cli.options import Directory, new_app
from telluria.monitor.notes import progress

app = new_app()


@app.command()
def republish(directory: Directory) -> None:
    """Delete Telluria's series in InfluxDB, and write them again from the store. The hub may be running."""
    from telluria.monitor.config.file import load_config
    from telluria.monitor.publishing.publisher import Publisher, open_bucket
    from telluria.monitor.store.database import Store

    config = load_config(directory)
    with open_bucket(config) as bucket, Store(config.directory) as store, progress("Publishing") as show:
        Publisher(config, bucket, store, store, Event()).rebuild(show)
    note(f"Wrote {bucket.written:,} points to the bucket {bucket.name}.")
