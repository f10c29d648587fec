"""What to read of each station, decided from the survey of its files before any sample is decoded."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from telluria.ingest.files.input_file import UnrecognisedError
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.notes import note
from telluria.ingest.recordings.channels import (
    called,
    choose_channels,
    is_seed_code,
    is_seismic,
    looks_electric,
    one_called,
    station_label,
)
from telluria.ingest.recordings.pieces import Piece
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, MINUTE_US, format_time

_OVERLAP_US = 5 * MINUTE_US  # one instrument may overlap its successor by this much
_GPS_CYCLE_US, _MONTH_US = 1024 * 7 * DAY_US, 31 * DAY_US


@dataclass(frozen=True)
class StationChannels:
    """What a station's packets will hold."""

    channels: tuple[str, ...]  # the signal, channel 1 first
    covariates: tuple[str, ...] = ()


@dataclass(frozen=True)
class StationPlan:
    """The pieces to decode for one station."""

    layout: StationChannels
    names: Mapping[str, str]  # from a channel's name in the files to its name in the packets
    pieces: list[Piece]  # by their starts
    not_before_us: int | None  # earlier samples have the wrong date


def _overlapping(labelled: list[tuple[str, Piece]]) -> tuple[str, str] | None:
    """Two labels whose pieces overlap in time, if there are such. The pieces are by their starts."""
    label, latest = labelled[0]
    for other, piece in labelled:
        if other != label and min(piece.end_us, latest.end_us) - piece.start_us > _OVERLAP_US:
            return label, other
        if piece.end_us > latest.end_us:
            label, latest = other, piece
    return None


def _by_channel(pieces: list[Piece], names: Mapping[str, str]) -> dict[str, list[tuple[str, Piece]]]:
    """For each of the values of `names`, its pieces, each with the name that it has there."""
    found = defaultdict(list)
    for piece in pieces:
        for name in names.keys() & piece.channels:
            found[names[name]].append((name, piece))
    return found


def _across_locations(pieces: list[Piece], wanted: tuple[str, ...]) -> dict[str, str]:
    """Each channel's name, without its location code where that only changed over time: 00.LQN, 10.LQN."""
    names = {name: name for piece in pieces for name in piece.channels}
    codes = {name: name.rpartition(".")[2] for name in names if len(name) <= 6 and name not in wanted}
    for code, labelled in _by_channel(pieces, codes).items():
        spellings = {name for name, _ in labelled}
        if len(spellings) > 1 and not _overlapping(labelled) and not any("." in name for name in wanted):
            names |= dict.fromkeys(spellings, code)
    return names


def _refuse_overlaps(
    station: str, pieces: list[Piece], names: Mapping[str, str], options: ReadOptions
) -> None:
    for channel, labelled in _by_channel(pieces, names).items():
        if both := _overlapping([(piece.recorder, piece) for _, piece in labelled]):
            raise InputError(
                f"{both[0]!r} and {both[1]!r} recorded at the same time, so cannot both be station "
                f"{station!r}; read them apart, or keep each in a folder that has its station's code"
            )
        if sum(piece.start_us == options.first_sample_us for _, piece in labelled) > 1:
            raise InputError(
                f"several files hold {channel} of {station_label(station)}, and --first-sample can time only "
                "one. Join them in order if no time is missing between them; otherwise read them apart"
            )


def _gps_rollover(station: str, pieces: list[Piece]) -> int | None:
    """A time that parts the true dates from those that a GPS clock has set back by 1,024 weeks."""
    edges = sorted(time_us for piece in pieces for time_us in (piece.start_us, piece.end_us))
    before_us, after_us = max(pairwise(edges), key=lambda gap: gap[1] - gap[0])
    if (
        min(piece.rate_hz for piece in pieces) < 0.01  # one piece of a slow record can span decades
        or after_us - before_us < _GPS_CYCLE_US // 2
        or not after_us - _MONTH_US < edges[0] + _GPS_CYCLE_US < edges[-1] + _MONTH_US
    ):
        return None
    note(
        f"{station_label(station)}: left out the samples dated from {format_time(edges[0])}, which is 1,024 "
        "weeks before the rest. The week number of its GPS clock has rolled over: update the receiver, and "
        "correct the dates of those files"
    )
    return (before_us + after_us) // 2


def _signal(station: str, present: set[str], options: ReadOptions) -> dict[str, str]:
    """The signal's channels in order, each with the name to give it. An arriving file may hold only some."""
    wanted = options.channels_of(station)
    if options.arriving and wanted:
        if found := {one_called(name, station, present): name for name in wanted if called(name, present)}:
            return found
    elif options.arriving and len(electric := list(filter(looks_electric, present))) == 1:
        return {electric[0]: electric[0]}
    chosen = choose_channels(station, present, options)
    return dict(zip(chosen, wanted or chosen, strict=True))


def _plan_station(station: str, pieces: list[Piece], options: ReadOptions) -> StationPlan:
    pieces = sorted(pieces, key=lambda piece: piece.start_us)
    joined = _across_locations(pieces, options.channels_of(station))
    present = set(joined.values())
    covariates = {
        one_called(name, station, present): name
        for name in options.covariates_of(station)
        if called(name, present) or not options.arriving
    }
    candidates = present - covariates.keys()
    wanted = options.channels_of(station)
    has_signal = any(called(name, candidates) for name in wanted) if wanted else bool(candidates)
    only_covariates = options.arriving and covariates and not has_signal
    signal = {} if only_covariates else _signal(station, candidates, options)
    if rest := sorted(candidates - signal.keys()):
        prefix, used = f"{station}: " if station else "", " and ".join(signal or covariates)
        note(f"{prefix}using {used}, not {', '.join(rest[:12])}")
    names = {own: (signal | covariates)[name] for own, name in joined.items() if name in signal | covariates}
    pieces = [piece for piece in pieces if names.keys() & piece.channels]
    layout = StationChannels(tuple(signal.values()), tuple(covariates.values()))
    return StationPlan(layout, names, pieces, _gps_rollover(station, pieces))


def plan_stations(stations: Mapping[str, list[Piece]], options: ReadOptions) -> dict[str, StationPlan]:
    """A plan for each station that has a signal. The others, such as seismic stations, get a note."""
    plans, unsuited = {}, []
    for station, pieces in sorted(stations.items()):
        try:
            plans[station] = _plan_station(station, pieces, options)
        except InputError as error:
            names = {name for piece in pieces for name in piece.channels}
            if (station in options.channels and not options.arriving) or sum(map(looks_electric, names)) > 1:
                raise
            unsuited.append(str(error))
    paired = any(len(plan.layout.channels) == 2 for plan in plans.values())
    for station, plan in list(plans.items()):
        _refuse_overlaps(station, plan.pieces, plan.names, options)
        if len(plan.layout.channels) == 1 and not options.channels_of(station):
            [name], label = plan.layout.channels, station_label(station)
            electric = looks_electric(name)
            if options.arriving:  # the station's other files are not known, and may hold its true signal
                unsuitable = not electric
            else:
                unsuitable = is_seismic(name) or (paired and (electric or is_seed_code(name)))
            if unsuitable:
                how = "`channels` in the config" if options.arriving else "--channels"
                unsuited.append(f"{label} has only the channel {name}; to read it, name it with {how}")
                del plans[station]
            elif electric and not options.arriving:
                note(f"{label} has only the channel {name}, and is read without a second one")
    if not plans:
        raise UnrecognisedError(unsuited[0])
    for cause in unsuited:
        note(f"left out: {cause}")
    return plans
