"""The geoelectric advisory (Wen et al. 2022, section 3.3), and notices on stations that are not trusted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from telluria.alerts.areas import Area, patches
from telluria.alerts.lifecycle import Survey
from telluria.alerts.messages import Chance, Finding, RemainingStay, Vote
from telluria.alerts.places import District, districts_in, name_of
from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geography import Grid
from telluria.models.times import DAY_US
from telluria.models.towns import Towns

LINGER_US = 2 * DAY_US
SHORTEST_US, USUAL_US, LONGEST_US = 14 * DAY_US, 30 * DAY_US, 90 * DAY_US  # an advisory's time in force
NOTICE_US = 14 * DAY_US  # between two digests of notices
FEWEST_STAYS = 3
FIRM_TRUST = 5.0  # times the threshold; nearer to it, trust comes and goes from week to week
LEAST_GAIN = 1.2  # in the active state; that is a rate half as high again as in the other


@dataclass(frozen=True, eq=False)
class VotingStation:
    """A trusted station, as known now."""

    code: str
    state: int | None  # its persistent state: 0, 1, or -1 for neither; None if it cannot be assessed
    since_us: int  # when that state was flagged
    active_state: Ints  # by cell; -1 where it has no bearing
    reliable: Bools  # by cell
    stays_us: tuple[int, ...] = ()  # the lengths of its finished stays in the same state
    firm: bool = True  # trusted by a margin, without which it can hold an advisory but not start one
    signal: str = "electric"  # what it measures
    caveat: str = ""  # why its state may mislead


def remaining_stay(voters: Sequence[VotingStation], now_us: int) -> RemainingStay | None:
    """The paper's time window: what was left of the past stays that lasted as long as the present ones."""
    left_us = [
        rest_us
        for voter in voters
        for stay_us in voter.stays_us
        if (rest_us := stay_us - (now_us - voter.since_us)) > 0
    ]
    if len(left_us) < FEWEST_STAYS:
        return None
    return RemainingStay(
        len(left_us), *(int(quartile) for quartile in np.quantile(left_us, [0.25, 0.5, 0.75]))
    )


def confirmed(active_state: Ints, gain_in_1: Floats) -> Ints:
    """A map's active states, where the forecasts that earned the station its trust point the same way.

    One cell in twenty passes the map's test by chance, half of them with the states the wrong way round.
    """
    earned = np.select([gain_in_1 >= LEAST_GAIN, gain_in_1 <= 2 - LEAST_GAIN], [1, 0], -1)
    return np.where(active_state == earned, active_state, -1)


def survey_voters(
    voters: Sequence[VotingStation],
    grid: Grid,
    now_us: int,
    chance_in: Callable[[Area], Chance | None],
    towns: Callable[[], Towns],
    districts: tuple[District, ...] = (),
) -> Survey:
    """A cell is raised when more than half of the stations that are reliable for it agree.

    A station without data still counts in the total, so an outage cannot hand the vote to a minority.
    Where the absent could change the outcome, the cell cannot be assessed. Where no station is reliable,
    those that bear on the cell vote instead. Such a cell cannot start an advisory, but it joins a raised
    neighbour and holds it. Single cells have few events, and drift in and out of reliability.
    """
    shape = (len(voters), grid.size)
    active = np.reshape([voter.active_state for voter in voters], shape)
    reliable = np.reshape([voter.reliable for voter in voters], shape).astype(bool) & (active >= 0)
    states = np.array([np.nan if voter.state is None else voter.state for voter in voters])[:, None]
    votes = np.where(reliable.any(0), reliable, active >= 0)
    agrees, absent = votes & (active == states), votes & np.isnan(states)
    total, in_favour = votes.sum(0), agrees.sum(0)
    held = 2 * in_favour > total
    firm = np.array([voter.firm for voter in voters], dtype=bool)
    raised = held & (agrees & reliable)[firm].any(0)
    for patch in patches(grid, held) if raised.any() else ():
        raised[patch] = raised[patch].any()
    blind = ~held & (2 * (in_favour + absent.sum(0)) > total)

    def describe(area: Area) -> Finding:
        mask = area.mask
        agreeing = [voter for voter, row in zip(voters, agrees, strict=True) if row[mask].any()]
        stay = remaining_stay(agreeing, now_us)
        since_us = max((voter.since_us for voter in agreeing), default=now_us)
        span_us = min(max(stay.median_us, SHORTEST_US), LONGEST_US) if stay else USUAL_US
        place, chance = name_of(area, towns(), districts), chance_in(area)
        return Finding(
            "advisory",
            "elevated",
            (now_us + span_us) // DAY_US * DAY_US,
            area=area,
            place=place,
            landmark=None if place.en else towns().landmark(*area.centre),
            districts=tuple(district.name.en for district in districts_in(area, districts)),
            chance=chance,
            vote=Vote(
                tuple(voter.code for voter in agreeing),
                int(votes[:, mask].any(1).sum()),
                since_us,
                stay,
                tuple(sorted({voter.signal for voter in agreeing})),
                tuple((voter.code, voter.caveat) for voter in agreeing if voter.caveat),
            ),
            next_us=chance.start_us + chance.horizon_us if chance else now_us + 7 * DAY_US,
        )

    return Survey(grid, raised, held, blind, total > 0, describe, LINGER_US)


def notice(flagged_us: dict[str, int], caveats: dict[str, str], now_us: int) -> Finding:
    """The operators' digest of the stations that were flagged, each with the time of its flag.

    It names no state, since states' numbers are arbitrary.
    """
    codes = tuple(sorted(flagged_us))
    doubts = tuple((code, caveats[code]) for code in codes if caveats.get(code))
    vote = Vote(codes, len(codes), max(flagged_us.values()), caveats=doubts)
    return Finding("advisory", "notice", now_us + NOTICE_US, key="digest", vote=vote)
