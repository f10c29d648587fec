"""Which of a station's two channels comes first."""

import re
from collections.abc import Iterable


def channel_pair(names: Iterable[str]) -> list[str]:
    """Channel 1 and channel 2: north before east, otherwise by name. One that is not known yet is empty.

    >>> channel_pair(["LQE", "LQN"]), channel_pair(["ey_mV", "ex_mV"]), channel_pair(["BQ2"])
    (['LQN', 'LQE'], ['ex_mV', 'ey_mV'], ['', 'BQ2'])
    """
    pair = sorted(names)
    if len(pair) == 1:
        return ["", *pair] if pair[0].upper().endswith(("E", "2", "Y")) else [*pair, ""]
    as_north = re.sub("east", "north", pair[0].lower()).replace("ew", "ns").replace("e", "n")
    return pair[::-1] if as_north == pair[1].lower().replace("e", "n") else pair
