"""Choosing a station's signal, one channel or two, from the channels that it has."""

import re
from collections.abc import Collection

from telluria.ingest.channel_order import north_first
from telluria.ingest.files.options import ReadOptions
from telluria.models.errors import InputError

_BANDS = "LMBSHEDCVU"  # nearest above 0.5 Hz first, which is all that the indexes need
_SEED_ELECTRIC = re.compile(rf"(\w*\.)?[{_BANDS}]Q\w")
_PAIRS = [("ex", "ey"), ("en", "ee"), ("ns", "ew"), ("ens", "eew"), ("north", "east"), ("enorth", "eeast")]
_PAIRS += [("e1", "e2"), ("ch1", "ch2"), ("channel1", "channel2")]
_ORIENTATIONS = [("N", "E"), ("X", "Y"), ("H", "E"), ("H", "D")]
_HOUSEKEEPING = re.compile(r"(?i).*(temp|batt|humid|supply|flag|quality|status).*")


def _stem(name: str) -> str:
    """`Ex (mV/km)` is `ex`, `E-N` is `en`, and `AU.EX` is `ex`."""
    text = re.sub(r"^\w{1,2}\.(?=\w{2,3}$)|[(\[].*", "", name).lower()
    words = re.findall(r"[^\W_]+", text)
    stems = [*("".join(words[:count]) for count in (1, 2)), *words[1:]]
    if name.isupper() and name != "INDEX":  # after an IAGA code
        stems.append("".join(words)[3:])
    return next((stem for stem in stems if any(stem in pair for pair in _PAIRS)), "")


def is_seed_code(name: str) -> bool:
    """Whether a name has the form of a SEED channel, such as `LFZ` or `00.LQN`."""
    return bool(re.fullmatch(r"(\w*\.)?[A-Z]{2}[A-Z\d]", name))


def is_seismic(name: str) -> bool:
    """Whether a name is the SEED code of a seismometer or an accelerometer."""
    return bool(re.fullmatch(r"(\w*\.)?[A-Z][HLNP][ZNE123]", name))


def looks_electric(name: str) -> bool:
    """Whether a name is one that dipoles have, such as `LQN`, `Ex` or `CH1`."""
    return bool(_SEED_ELECTRIC.fullmatch(name) or _stem(name))


def _oriented(names: Collection[str]) -> list[str]:
    """Of names that differ in their last letter only, the two that are horizontal."""
    if len(names) == 2:
        return list(names)
    by_letter = {name[-1:].upper(): name for name in names}
    if len({name[:-1] for name in names}) == 1:
        for first, second in _ORIENTATIONS:
            if first in by_letter and second in by_letter:
                return [by_letter[first], by_letter[second]]
    return []


def _evident(names: list[str]) -> list[str]:
    for band in _BANDS:
        seed = [name for name in names if _SEED_ELECTRIC.fullmatch(name) and name[-3] == band]
        if len(seed) >= 2:
            return _oriented(seed)
    stems = {name: _stem(name) for name in names}
    for pair in _PAIRS:
        if set(pair) <= set(stems.values()):
            return [name for name in names if stems[name] in pair]
    if {"N", "E"} <= set(names):
        return ["N", "E"]
    if 1 <= len(signals := [name for name in names if not _HOUSEKEEPING.fullmatch(name)] or names) <= 2:
        mixed = len(signals) == 2 and sum(bool(_SEED_ELECTRIC.fullmatch(name)) for name in signals) == 1
        return [] if mixed else signals
    is_iaga = all(re.fullmatch(r"([A-Z\d]{3} ?)?[A-Z]", name) for name in names)
    return _oriented(names) if is_iaga else []


def called(wanted: str, names: Collection[str]) -> list[str]:
    """The names that `wanted` may mean: itself, or else with another case, a prefix or a unit.

    >>> called("lqn", ["00.LQN", "00.LQE"]), called("P24", ["Depth_P24 (m)", "Depth_P25 (m)"])
    (['00.LQN'], ['Depth_P24 (m)'])
    """
    short = re.escape(wanted)
    loose = short, rf"(\w*\.)?{short}([ _(\[].*)?", rf"[A-Z\d]{{3}}{short}", rf".*[ _]{short}([ _(\[].*)?"
    for pattern in (short, *(f"(?i){pattern}" for pattern in loose)):
        if found := [name for name in names if re.fullmatch(pattern, name)]:
            return found
    return []


def station_label(station: str) -> str:
    """How a message names a station, which may have no code."""
    return f"station {station}" if station else "the record"


def _listed(names: Collection[str]) -> str:
    return ", ".join(name[:60] for name in sorted(names)[:20])


def one_called(wanted: str, station: str, names: Collection[str]) -> str:
    """The one name that `wanted` means."""
    found = called(wanted, names)
    if not found:
        raise InputError(
            f"{station_label(station)} has no channel {wanted}, only {_listed(names) or 'covariates'}"
        )
    if len(found) > 1:
        raise InputError(f"{wanted} may be any of {_listed(found)} at {station_label(station)}; name one")
    return found[0]


def choose_channels(station: str, names: Collection[str], options: ReadOptions) -> tuple[str, ...]:
    """The channels that the options name, in that order; or else the evident one or two, north first."""
    if wanted := options.channels_of(station):
        chosen = tuple(one_called(name, station, names) for name in wanted)
        if len(set(chosen)) < len(chosen):
            raise InputError(f"{' and '.join(wanted)} name the same channel of {station_label(station)}")
        return chosen
    if not names:
        raise InputError(f"{station_label(station)} has only covariates; give the file of its signal too")
    if not 1 <= len(evident := _evident(sorted(names))) <= 2:
        raise InputError(
            f"cannot tell the signal of {station_label(station)} among {_listed(names)}; "
            "give --channels A or --channels A,B"
        )
    return north_first(evident)
