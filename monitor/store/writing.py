"""The settings of the connection that writes the store."""

from telluria.monitor.store.database import Store

_LARGEST_LOG_BYTES = 64 << 20  # that the write-ahead log keeps once it has been emptied


def prepare_for_writing(store: Store, durable: bool) -> None:
    """With `durable`, a commit survives a power cut. A replay, which can be run again, is quicker without."""
    store.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    store.run(f"PRAGMA journal_size_limit = {_LARGEST_LOG_BYTES}")
