"""Waveforms as tables: any text with times, IAGA-2002, LEMI-424, bare values, and DataFrames."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from telluria.ingest.catalogs.columns import ROLES, columns_like
from telluria.ingest.files.delimited import read_delimited
from telluria.ingest.files.frames import frame_parts
from telluria.ingest.files.headers import key_of
from telluria.ingest.files.input_file import InputFile, UnrecognisedError
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable
from telluria.ingest.files.time_columns import dated_columns, is_time_header, row_times, time_columns
from telluria.ingest.notes import note
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.channels import called, choose_channels, looks_electric
from telluria.ingest.recordings.paths import channel_in, known_station, name_words, table_station
from telluria.ingest.recordings.pieces import (
    MAX_CHANNELS,
    LoadRequest,
    Piece,
    Spool,
    StoredBytes,
    rate_changes,
    sampling_rate,
    timed_rows,
)
from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.times import SECOND_US

_PART_CHARACTERS = 1 << 23
_LEMI = re.compile(rb"\s*\d{4}( \d\d){5}( +[-+]?\d+\.\d+){9}\s")
_LEMI_HEADER = ["year", "month", "day", "hour", "minute", "second"]
_LEMI_HEADER += ["Bx", "By", "Bz", "temp1", "temp2", "E1", "E2", "E3", "E4"]
_IAGA = re.compile(rb"(?i)\W*format\s+IAGA-2002")
_IAGA_FILL = 88888
_LABELS = {"station": "station|sta|site|station(id|code|name)", "channel": "channel|cha|chan|component"}
_NOT_A_CHANNEL = re.compile(
    r"|index|idx|no|row|id|sample|record|doy|dayofy(ea)?r|unnamed\d*|network|location|elapsed.*"
)
_FILLS = [
    32768,
    88888,
    88888.88,
    *(10**n - 1 + part for n in (3, 4, 5, 6, 7) for part in (0, 0.9, 0.99, 0.999)),
]
_NUMBER_LIKE = r"^[-+−]?[.,]?\d[^:]*$"
_MOST_CONFLICTS = 0.02  # of the rows


def _without_fills(values: Floats, fill: float) -> Floats:
    """A value such as -9999 or 99999 is a gap, unless the signal is near it."""
    values[np.abs(values) >= min(fill, 1e30)] = np.nan
    suspect = np.isin(np.abs(values), np.round(_FILLS, 3))
    if suspect.any():
        ordinary = np.flatnonzero(~suspect & ~np.isnan(values))
        if len(ordinary) > 1:
            reach = 5 * np.quantile(np.abs(np.diff(values[ordinary])), 0.95)
            nearby = values[ordinary[np.maximum(np.searchsorted(ordinary, np.flatnonzero(suspect)) - 1, 0)]]
            suspect[suspect] = np.abs(values[suspect] - nearby) > reach
        values[suspect] = np.nan
    return values


def _label_column(table: CellTable, role: str) -> int | None:
    if role in table.options.columns:
        return table.position(role)
    return next((i for i, name in enumerate(table.header) if re.fullmatch(_LABELS[role], key_of(name))), None)


def _value_columns(table: CellTable, taken: set[int | None]) -> dict[str, int]:
    """The columns that may be channels, by name."""
    named, found = table.options.named_channels(), {}
    for i, name in enumerate(table.header):
        counter = _NOT_A_CHANNEL.fullmatch(key_of(name)) or (key_of(name) == "n" and table.find("e") is None)
        other = i in taken or is_time_header(name) or counter
        wanted = name in named or (not other and any(called(one, [name]) for one in named))
        if wanted or (not other and (looks_electric(name) or table.share_like(i, _NUMBER_LIKE))):
            found[name] = i
    return found


def _lone_names(table: CellTable, header: str, station: str) -> tuple[str, str]:
    """The station and the channel of a table's only column of values, which the file's name may tell."""
    options, words = table.options, name_words(table.name)
    stem = "_".join(words)
    if looks_electric(header) or any(called(name, [header]) for name in options.named_channels()):
        return station, header
    if channel := channel_in(table.name):
        return station, channel
    if any(called(name, [stem]) for name in options.named_channels()):
        return station if station != stem else "_".join(words[:-1]), stem
    if not (header.isdecimal() or key_of(header) == "value"):
        return station, header
    if stem and stem.lower() != (options.station or station).lower() and table.delimiter:
        return station, stem
    wanted = options.channels_of(options.station or station)
    return station, wanted[0] if len(wanted) == 1 else "value"


def _time_columns(table: CellTable) -> dict[str, int]:
    """No columns, where the options time a file that has no dates."""
    timed = table.options.first_sample_us is not None and table.options.interval_us
    if timed and not dated_columns(table) and table.find("year") is None:
        return {}
    if table.header == ["1"] and table.share_like(0, _NUMBER_LIKE) > 0.5:
        raise UnrecognisedError(f"{table.name} has no times; give --first-sample and --sample-interval")
    return time_columns(table)


def _in_order(table: CellTable, rows: Ints, time_us: Ints, values: list[Floats]) -> Ints:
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
    if len(conflicts):
        table.leave_out(table.mask(conflicts), "with another's time but other values")
    return rows[~repeat]


def _stated_rate(table: CellTable, times: dict[str, int]) -> float | None:
    """The rate of a single row: from the option, or else from a time that stops at the day or the hour."""
    if table.options.interval_us:
        return SECOND_US / table.options.interval_us
    for column in times.values() if len(times) == 1 else ():
        if table.share_like(column, r"^((19|20)\d{8}|[\d/.-]{8,10}[T ]\d\d)$"):
            return 1 / 3600
        if table.share_like(column, r"^(\d{8}|\d+[-/.]\w+[-/.]\d+|\d{4}\.\d{4})$"):
            return 1 / 86_400
    return {"year month day": 1 / 86_400, "year month day hour": 1 / 3600}.get(" ".join(times))


def _load(stored: StoredBytes, names: list[str], rate_hz: float, request: LoadRequest) -> list[Packet]:
    rows = stored.read(0, stored.size).view(np.float64).reshape(len(names) + 1, -1)
    columns = {name: rows[i + 1].copy() for i, name in enumerate(names) if name in request.channels}
    return timed_rows(request, rows[0].view(np.int64), rate_hz, columns)


def _series(table: CellTable, station: str, labels: dict[str, int | None]) -> Iterator[tuple[str, str, Ints]]:
    """The station, the channel if a column names it, and the rows of each series in the table."""
    one = np.zeros(len(table), np.int64)
    stations, of_station = ([station], one) if labels["station"] is None else table.labels(labels["station"])
    channels, of_channel = ([""], one) if labels["channel"] is None else table.labels(labels["channel"])
    if len(stations) * len(channels) > MAX_CHANNELS:
        raise InputError(f"{table.name} names over {MAX_CHANNELS:,} stations and channels, the limit")
    keys = of_station.astype(np.int64) * len(channels) + of_channel
    rows = np.flatnonzero(~table.damaged)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    for group in np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1) if len(rows) else ():
        yield stations[of_station[group[0]]] or station, channels[of_channel[group[0]]], group


def _kept_columns(table: CellTable, columns: dict[str, int], station: str, named: bool) -> list[str]:
    """Only the wanted columns where they are evident, so that damage in another stops nothing."""
    station = table.options.station or station
    covariates = [name for one in table.options.covariates_of(station) for name in called(one, columns)]
    try:
        return [*choose_channels(station, columns.keys() - covariates, table.options), *covariates]
    except InputError as error:
        wanted = any(called(name, columns) for name in table.options.named_channels())
        if not (named or wanted) and len(columns) > 2 and not any(map(looks_electric, columns)):
            raise UnrecognisedError(str(error)) from None
        return list(columns)


@dataclass
class _TextFile:
    """What holds from one part of a file to the next."""

    named: bool  # by the user, rather than found in a folder
    spool: Spool
    station: str
    recorder: str
    fill: float = math.inf  # the format's own: a value from which on there is none
    rows: int = 0
    rate_hz: float | None = None

    def pieces(self, table: CellTable, times: dict[str, int]) -> Iterator[Piece]:
        """The pieces of one part of the file, whose `times` are in those columns."""
        labels = {role: _label_column(table, role) for role in _LABELS}
        columns = _value_columns(table, {*times.values(), *labels.values()})
        if not columns:
            raise table.lacks("column of samples", UnrecognisedError)
        if len(columns) == 1 and labels["channel"] is None:
            [(header, position)] = columns.items()
            self.station, name = _lone_names(table, header, self.station)
            columns = {name: position}
        kept = list(columns)
        if labels["station"] is None:
            kept = _kept_columns(table, columns, self.station, self.named)
        if times:
            time_us = row_times(table, times)
        else:
            steps = self.rows + np.arange(len(table))
            time_us = (table.options.first_sample_us or 0) + steps * (table.options.interval_us or 0)
        values = [table.numbers(columns[name]) for name in kept]
        self.rows += len(table)

        runs = (
            (station, channel, run)
            for station, channel, rows in _series(table, self.station, labels)
            for ordered in [_in_order(table, rows, time_us, values)]
            for run in np.split(ordered, rate_changes(time_us[ordered]))
        )
        for station, channel, rows in runs:
            if len(rows) > 20 or not self.rate_hz or channel:
                self.rate_hz = sampling_rate(time_us[rows]) or self.rate_hz or _stated_rate(table, times)
            if not self.rate_hz:
                note(str(table.error(rows[0], "left out, as one row tells no rate; give --sample-interval")))
                continue
            names = [channel] if channel else kept
            arrays = [time_us[rows], *(_without_fills(x[rows], self.fill) for x in values[: len(names)])]
            stored = self.spool.add(table.name, b"".join(array.tobytes() for array in arrays))
            yield Piece(
                station,
                self.recorder if station == self.station else station,
                (channel,) if channel else tuple(columns),
                int(arrays[0][0]),
                int(arrays[0][-1]) + round(2 * SECOND_US / self.rate_hz),
                self.rate_hz,
                partial(_load, stored, names, self.rate_hz),
                table.name if table.zone_assumed else "",
            )


def _is_header(name: str) -> bool:
    return is_time_header(name) or looks_electric(name) or key_of(name) in ("doy", *_LABELS)


def _is_catalog(table: CellTable) -> bool:
    placed = columns_like(table, ROLES["latitude"]) and columns_like(
        table, ROLES["magnitude"] + ROLES["depth"]
    )
    return bool(placed) and not any(map(looks_electric, table.header))


def survey(source: InputFile, options: ReadOptions, spool: Spool) -> Iterator[Piece]:
    """Text is slow to parse, so its numbers wait in the spool."""
    station = table_station(source.name, options.known_stations)
    file = _TextFile(source.named, spool, station, station)
    if lemi := _LEMI.match(source.head):
        file.station, file.recorder = (
            known_station(source.name, options.known_stations),
            source.name.rpartition("/")[0],
        )
    elif _IAGA.match(source.head):
        file.fill = _IAGA_FILL
        if code := re.search(rb"(?i)[\r\n] IAGA code +(\w+)", source.head):
            file.station = file.recorder = code[1].decode().upper()

    for table in read_delimited(source, options, _is_header, _PART_CHARACTERS):
        if lemi:  # the columns after E4 are housekeeping
            table.header = (_LEMI_HEADER + [""] * len(table.header))[: len(table.header)]
        if lemi or file.fill == _IAGA_FILL:  # both formats are in UTC
            table.zone_us = 0
        yield from _table_pieces(table, file)


def survey_frame(frame: Any, options: ReadOptions, spool: Spool) -> Iterator[Piece]:
    """The pieces of a pandas DataFrame or Series, whose times are in its index or in a column."""
    file = _TextFile(True, spool, "", "")
    for table in frame_parts(frame, options):
        yield from _table_pieces(table, file)


def _table_pieces(table: CellTable, file: _TextFile) -> Iterator[Piece]:
    if _is_catalog(table):
        raise UnrecognisedError(f"{table.name} is an earthquake catalogue, not a waveform")
    times = _time_columns(table)
    if len(table):
        yield from file.pieces(table, times)
    for text in table.notes:
        note(text)
