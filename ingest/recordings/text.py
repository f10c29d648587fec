"""Waveforms as text: any table with times, IAGA-2002, LEMI-424, and bare values."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from ingest.catalogs.columns import columns_for
from ingest.files.channels import electric_pair, looks_electric
from ingest.files.delimited import read_delimited
from ingest.files.headers import key_of
from ingest.files.options import ReadOptions
from ingest.files.sources import Source, UnrecognisedError
from ingest.files.tables import Table
from ingest.files.time_columns import dated_columns, is_time_header, row_times, time_columns
from ingest.packets import Packet
from ingest.recordings.paths import channel_in, known_station, table_station
from ingest.recordings.pieces import Piece, Request, Spool, Stored, log, sampling_rate, timed_rows
from models.arrays import Floats, Ints
from models.errors import InputError
from models.times import SECOND_US

_PART_CHARACTERS = 1 << 23
_LEMI = re.compile(rb"\s*\d{4}( \d\d){5}( +[-+]?\d+\.\d+){9}\s")
_LEMI_HEADER = [
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "Bx",
    "By",
    "Bz",
    "temp1",
    "temp2",
    "E1",
    "E2",
    "E3",
    "E4",
]
_IAGA = re.compile(rb"(?i)\W*format\s+IAGA-2002")
_IAGA_FILL = 88888
_LABELS = {"station": "station|sta|site|station(id|code|name)", "channel": "channel|cha|chan|component"}
_NOT_A_CHANNEL = re.compile(r"|index|idx|n|no|row|id|sample|record|doy|unnamed\d*|network|location|elapsed.*")
_FILLS = [
    32768,
    88888,
    88888.88,
    *(10**n - 1 + part for n in (3, 4, 5, 6, 7) for part in (0, 0.9, 0.99, 0.999)),
]
_NUMBER_LIKE = r"^[-+−]?[.,]?\d[^:]*$"
_MOST_CONFLICTS = 0.02  # of the rows


def _without_fills(values: Floats) -> Floats:
    """A value such as -9999 or 99999 is a gap, unless the signal is near it."""
    values[np.abs(values) >= 1e30] = np.nan
    suspect = np.isin(np.abs(values), np.round(_FILLS, 3))
    if suspect.any():
        ordinary = np.flatnonzero(~suspect & ~np.isnan(values))
        if len(ordinary) > 1:
            reach = 5 * np.quantile(np.abs(np.diff(values[ordinary])), 0.95)
            nearby = values[ordinary[np.maximum(np.searchsorted(ordinary, np.flatnonzero(suspect)) - 1, 0)]]
            suspect[suspect] = np.abs(values[suspect] - nearby) > reach
        values[suspect] = np.nan
    return values


def _label_column(table: Table, role: str) -> int | None:
    if role in table.options.columns:
        return table.position(role)
    return next((i for i, name in enumerate(table.header) if re.fullmatch(_LABELS[role], key_of(name))), None)


def _value_columns(table: Table, taken: set[int | None]) -> dict[str, int]:
    """The columns that may be channels, by name. A lone one may have its name in the file's."""
    named = {name for pair in table.options.channels.values() for name in pair}
    found = {}
    for i, name in enumerate(table.header):
        other = i in taken or is_time_header(name) or _NOT_A_CHANNEL.fullmatch(key_of(name))
        if name in named or (not other and (looks_electric(name) or table.share_like(i, _NUMBER_LIKE))):
            found[name] = i
    if len(found) == 1 and not looks_electric(next(iter(found))) and (channel := channel_in(table.name)):
        return {channel: next(iter(found.values()))}
    return found


def _times(table: Table, rows_before: int) -> tuple[Ints, set[int]]:
    """Each row's time, and the columns that gave it."""
    first_us, interval_us = table.options.first_sample_us, table.options.interval_us
    if first_us is not None and interval_us and not dated_columns(table) and table.find("year") is None:
        return first_us + (rows_before + np.arange(len(table))) * interval_us, set()
    if table.header == ["1"]:
        raise UnrecognisedError(f"{table.name} has no times; give --first-sample and --sample-interval")
    columns = time_columns(table)
    return row_times(table, columns), set(columns.values())


def _in_order(table: Table, rows: Ints, time_us: Ints, values: list[Floats]) -> Ints:
    """`rows` by rising time, each time once."""
    if (np.diff(time_us[rows]) > 0).all():
        return rows
    rows = rows[np.argsort(time_us[rows], kind="stable")]
    repeat = np.r_[False, np.diff(time_us[rows]) == 0]
    differs = np.any([np.abs(np.diff(column[rows])) > 0 for column in values], axis=0)
    conflicts = rows[1:][repeat[1:] & differs]
    if len(conflicts) > max(1, _MOST_CONFLICTS * len(rows)):
        raise table.error(
            conflicts.min(),
            f"{len(conflicts):,} rows repeat another's time with other values. Were the seconds or their "
            "fractions lost in a spreadsheet, or is it local time across a change of clocks (--time-zone)?",
        )
    table.remark(np.isin(np.arange(len(table)), conflicts), "left out for repeating a time with other values")
    return rows[~repeat]


def _load(stored: Stored, names: list[str], rate_hz: float, request: Request) -> list[Packet]:
    rows = stored.read(0, stored.size).view(np.float64).reshape(len(names) + 1, -1)
    columns = {name: rows[i + 1].copy() for i, name in enumerate(names) if name in request.channels}
    return timed_rows(request, rows[0].view(np.int64), rate_hz, columns)


def _series(table: Table, station: str, labels: dict[str, int | None]) -> Iterator[tuple[str, str, Ints]]:
    """The station, the channel if a column names it, and the rows of each series in the table."""
    one = np.zeros(len(table), np.int64)
    stations, of_station = ([station], one) if labels["station"] is None else table.labels(labels["station"])
    channels, of_channel = ([""], one) if labels["channel"] is None else table.labels(labels["channel"])
    keys = of_station.astype(np.int64) * len(channels) + of_channel
    rows = np.flatnonzero(~table.damaged)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    for group in np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1) if len(rows) else ():
        yield stations[of_station[group[0]]] or station, channels[of_channel[group[0]]], group


def survey(source: Source, options: ReadOptions, spool: Spool) -> Iterator[Piece]:
    """Text is slow to parse, so its numbers wait in the spool."""
    lemi, iaga = _LEMI.match(source.head), _IAGA.match(source.head)
    code = re.search(rb"(?i)\n IAGA code +(\w+)", source.head) if iaga else None
    station = (
        code[1].decode().upper()
        if code
        else (known_station if lemi else table_station)(source.name, options.known_stations)
    )
    recorder = station
    rows_before, rate_hz = 0, None

    def is_header(name: str) -> bool:
        return is_time_header(name) or looks_electric(name) or key_of(name) in ("doy", *_LABELS)

    for table in read_delimited(source, options, is_header, _PART_CHARACTERS):
        if lemi:
            table.header[: len(_LEMI_HEADER)] = _LEMI_HEADER
            recorder = source.name.rpartition("/")[0]
        elif columns_for(table, "latitude") and (
            columns_for(table, "magnitude") or columns_for(table, "depth")
        ):
            raise UnrecognisedError(f"{source.name} is an earthquake catalogue, not a waveform")
        time_us, taken = _times(table, rows_before)
        if iaga or lemi:
            taken |= set(range(len(_LEMI_HEADER), len(table.header)))
        labels = {role: _label_column(table, role) for role in _LABELS}
        columns = _value_columns(table, {*taken, *labels.values()})
        if len(table) and not columns:
            raise table.lacks("column of samples", UnrecognisedError)
        kept = list(columns)
        if labels["station"] is None:  # so that damage in a column that is not wanted stops nothing
            with suppress(InputError):
                kept = list(electric_pair(options.station or station, columns, options))
        values = [_without_fills(table.numbers(columns[name])) for name in kept]
        for column in values if iaga else ():
            column[column >= _IAGA_FILL] = np.nan
        for own_station, channel, rows in _series(table, station, labels):
            rows = _in_order(table, rows, time_us, values)
            rate_hz = sampling_rate(time_us[rows]) if len(rows) > 100 or not rate_hz else rate_hz
            if rate_hz is None:
                table.remark(np.arange(len(table)) == rows[0], "left out, as one row has no rate")
                continue
            names = [channel] if channel else kept
            arrays = [time_us[rows], *(column[rows] for column in values[: len(names)])]
            stored = spool.add(source.name, b"".join(array.tobytes() for array in arrays))
            span = int(arrays[0][0]), int(arrays[0][-1]) + round(2 * SECOND_US / rate_hz)
            own_recorder = recorder if own_station == station else own_station
            yield Piece(
                own_station,
                own_recorder,
                (channel,) if channel else tuple(columns),
                *span,
                partial(_load, stored, names, rate_hz),
            )
        rows_before += len(table)
        for text in table.notes:
            log.warning("%s", text)
