"""Reports that nobody updates any more give way to those of the catalogues that are still read.

They come from a catalogue that was renamed or removed in the config, or from replayed files. If they
stayed, an event that its agency later revises or deletes would go on driving the forecast in its old form.
"""

from collections.abc import Collection

from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_spans, sources

_LOOKED_AT = "handover"
_SAME_MC = 0.05


def _state(store: Store, configured: Collection[str]) -> list:
    ends_us = store.value("SELECT total(until_us) FROM complete_periods")
    return [sorted(configured), store.value("SELECT max(rowid) FROM events"), ends_us]


def handover_due(store: Store, configured: Collection[str]) -> bool:
    """Whether the store has both kinds of source, and has changed since `hand_over` last ran."""
    stored = sources(store)
    return (
        any(source.name in configured and not source.final for source in stored)
        and any(source.name not in configured for source in stored)
        and store.get(_LOOKED_AT) != _state(store, configured)
    )


def _give_up(store: Store, source: str, start_us: int, end_us: int) -> None:
    """A source that has lost a period's events must not vouch for it, should it be configured again."""
    store.run(
        "INSERT INTO complete_periods SELECT source, extent, ?3, until_us FROM complete_periods"
        " WHERE source = ?1 AND from_us < ?3 AND until_us > ?3",
        source, start_us, end_us,
    )  # fmt: skip
    overlapping = "WHERE source = ?1 AND from_us < ?3 AND until_us > ?2"
    store.run(f"DELETE FROM complete_periods {overlapping} AND from_us >= ?2", source, start_us, end_us)
    store.run(f"UPDATE complete_periods SET until_us = ?2 {overlapping}", source, start_us, end_us)


def hand_over(store: Store, configured: Collection[str], now_us: int) -> None:
    """End the old reports that a configured catalogue has taken over. Earlier times still see them.

    It takes over a report that it has under the same id. From a removed catalogue that is no more complete
    than itself, it also takes over every earthquake that it reports, and every period that it vouches for.
    """
    stored, (names, last_row, _) = sources(store), store.get(_LOOKED_AT, [None, 0, 0])
    after_row = (last_row or 0) if names == sorted(configured) else 0
    ending = "UPDATE events SET replaced_us = ?1 WHERE replaced_us IS NULL"
    times_us = []
    for new in (source for source in stored if source.name in configured and not source.final):
        for old in (source for source in stored if source.name not in configured):
            whole = not old.final and new.mc + new.offset <= old.mc + old.offset + _SAME_MC
            times_us += store.rows(
                f"{ending} AND rowid IN (SELECT o.rowid FROM events n"
                " CROSS JOIN events o INDEXED BY events_quake ON o.quake = n.quake"
                " WHERE n.rowid > ?2 AND +n.source = ?3 AND o.source = ?4"
                " AND (?5 OR lower(o.id) = lower(n.id))) RETURNING time_us",
                now_us, after_row, new.name, old.name, whole,
            )  # fmt: skip
            for start_us, end_us in complete_spans(store, new.name) if whole else ():
                query = f"{ending} AND source = ?2 AND time_us BETWEEN ?3 AND ?4 RETURNING time_us"
                times_us += store.rows(query, now_us, old.name, start_us, end_us)
                _give_up(store, old.name, start_us, end_us)
    if times_us:
        store.changed("events", "", min(row[0] for row in times_us), max(row[0] for row in times_us) + 1)
    store.put(_LOOKED_AT, _state(store, configured))
