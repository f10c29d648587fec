"""Reports that nobody updates any more give way to those of the catalogues that are still read.

They come from a catalogue that was renamed or removed in the config, or from replayed files. If they
stayed, an event that its agency later revises or deletes would go on driving the forecast in its old form.
"""

import json
import math
from collections.abc import Collection, Iterator
from typing import Any

from telluria.ingest.live.updates import CatalogSource
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_spans, last_listing, sources

_LOOKED_AT = "handover"
_SAME_MC = 0.05
_ENDING = "UPDATE events SET replaced_us = ?1 WHERE replaced_us IS NULL"
# The old source ?2's reports, as `o`, of the earthquakes that the new source ?3 has reported after row ?4.
_TWINS = (
    "FROM events n CROSS JOIN events o INDEXED BY events_quake ON o.quake = n.quake"
    " WHERE o.source = ?2 AND +n.source = ?3 AND n.rowid > ?4"
)
_SAME_ID = "lower(o.id) = lower(n.id)"


def _pairs(store: Store, configured: Collection[str]) -> list[tuple[CatalogSource, CatalogSource]]:
    """Each source that is no longer read, with each that is."""
    stored = sources(store)
    live = [source for source in stored if source.name in configured and not source.final]
    return [(old, new) for old in stored if old.name not in configured for new in live]


def _state(store: Store, configured: Collection[str]) -> dict[str, Any]:
    names = sorted(configured)
    read = [[complete_spans(store, name), last_listing(store, name)] for name in names]
    return {"names": names, "row": store.value("SELECT max(rowid) FROM events") or 0, "read": read}


def handover_due(store: Store, configured: Collection[str]) -> bool:
    """Whether the store has both kinds of source, and has changed since `hand_over` last ran."""
    return bool(_pairs(store, configured)) and store.get(_LOOKED_AT, {}).get("state") != _state(
        store, configured
    )


def hand_over(store: Store, configured: Collection[str], now_us: int) -> None:
    """End the old reports that a configured catalogue has taken over. Earlier times still see them."""
    before, state = (
        store.get(_LOOKED_AT, {"state": {"names": None}, "same agency": []}),
        _state(store, configured),
    )
    after_row = before["state"]["row"] if before["state"]["names"] == state["names"] else 0
    same_agency, ended = before["same agency"], []
    for old, new in _pairs(store, configured):
        names = [old.name, new.name]
        if names not in same_agency and store.value(
            f"SELECT 1 {_TWINS} AND {_SAME_ID} LIMIT 1", 0, *names, after_row
        ):
            same_agency.append(names)
        for condition, *values in _taken_over(store, old, new, after_row, names in same_agency):
            ended += store.rows(f"{_ENDING} AND {condition} RETURNING time_us", now_us, old.name, *values)
        for span in complete_spans(store, new.name) if _replaces(new, old) else ():
            _give_up(store, old.name, *span)
    if ended:
        store.changed("events", "", min(row[0] for row in ended), max(row[0] for row in ended) + 1)
    store.put(_LOOKED_AT, {"state": state, "same agency": same_agency})


def _replaces(new: CatalogSource, old: CatalogSource) -> bool:
    return not old.final and new.mc + new.offset <= old.mc + old.offset + _SAME_MC


def _taken_over(
    store: Store, old: CatalogSource, new: CatalogSource, after_row: int, same_agency: bool
) -> Iterator[tuple[Any, ...]]:
    """Conditions on the old source's reports, each with its values from ?3 on.

    The new source takes over a report that it holds, or has withdrawn, under the same id. If it is at least
    as complete, it takes over every earthquake that it reports and every period that it vouches for. If it is
    the same agency, which shared ids show, then whatever it should have listed and did not has been deleted.
    """
    whole, listing = _replaces(new, old), last_listing(store, new.name)
    yield f"rowid IN (SELECT o.rowid {_TWINS} AND (?5 OR {_SAME_ID}))", new.name, after_row, whole
    yield "source = ?2 AND id IN (SELECT value FROM json_each(?3))", json.dumps(listing["withdrawn"])
    periods = complete_spans(store, new.name) if whole or same_agency else []
    periods += [listing["period"]] if same_agency and listing["period"] else []
    least, unsound = -math.inf if whole else new.mc, json.dumps(listing["unsound_us"])
    within = "source = ?2 AND time_us BETWEEN ?3 AND ?4 AND magnitude >= ?5"
    for period in periods:
        yield f"{within} AND time_us NOT IN (SELECT value FROM json_each(?6))", *period, least, unsound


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
