"""Taking out the sequences and forecasts that a clock far ahead has dated in the future."""

from telluria.monitor.store.database import Store
from telluria.monitor.store.sequences import CHAIN


def rewind_sequences(store: Store, now_us: int) -> None:
    """The jobs then find the sequences again, and issue what is due. Scores given later are given anew."""
    store.run("DELETE FROM sequences WHERE known_us > ?", now_us)
    store.run("UPDATE sequences SET replaced_us = NULL WHERE replaced_us > ?", now_us)
    first = store.value("SELECT min(number) FROM sequence_forecasts WHERE time_us > ?", now_us)
    if first is not None:
        for table in ("sequence_scores", "sequence_windows"):
            store.run(f"DELETE FROM {table} WHERE forecast >= ?", first)
        CHAIN.remove_from(store, first)
    store.run("DELETE FROM sequence_scores WHERE scored_us > ?", now_us)
    store.run("UPDATE sequence_windows SET scored_us = NULL WHERE scored_us > ?", now_us)
