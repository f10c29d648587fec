"""Choosing a station's two electric channels from those that it has."""

import re
from collections.abc import Collection

from telluria.ingest.files.options import EVERY_STATION, ReadOptions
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


def looks_electric(name: str) -> bool:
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
    if len(signals := [name for name in names if not _HOUSEKEEPING.fullmatch(name)]) == 2:
        lone = sum(bool(_SEED_ELECTRIC.fullmatch(name)) for name in signals) == 1
        return [] if lone else signals
    is_iaga = all(re.fullmatch(r"[A-Z\d]{3} ?[A-Z]", name) for name in names)
    return _oriented(names) if is_iaga else []


def called(wanted: str, names: Collection[str]) -> list[str]:
    """By its whole name; or whatever its case, its location code, its unit or its IAGA prefix."""
    short = re.escape(wanted)
    for pattern in (short, f"(?i){short}", rf"(?i)(\w*\.)?{short}([ _(\[].*)?", rf"(?i)[A-Z\d]{{3}}{short}"):
        if found := [name for name in names if re.fullmatch(pattern, name)]:
            return found
    return []


def named_for(station: str, options: ReadOptions) -> tuple[str, ...]:
    return options.channels.get(station) or options.channels.get(EVERY_STATION) or ()


def electric_pair(station: str, names: Collection[str], options: ReadOptions) -> tuple[str, str]:
    """The two channels that the options name, or else the evident ones, in order of name."""
    present = sorted(names)
    who = f"station {station}" if station else "the record"
    listed = ", ".join(name[:30] for name in present[:20])
    if wanted := named_for(station, options):
        pair = sorted({name for one in wanted for name in called(one, present)})
        if len(pair) != 2 or not all(called(one, present) for one in wanted):
            raise InputError(f"{wanted[0]} and {wanted[1]} are not two of the channels of {who}: {listed}")
    elif len(present) == 1:
        raise InputError(f"{who} has only the channel {listed}; two are needed, so give the other's file too")
    elif len(pair := sorted(_evident(present))) != 2:
        raise InputError(
            f"cannot tell the two electric channels of {who} among {listed}; give --channels A,B"
        )
    return pair[0], pair[1]
