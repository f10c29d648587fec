"""A simulation as SeedLink and FDSN servers on loopback."""

import threading
import time
from collections.abc import Callable

from telluria.ingest.packets import Packet
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.scenario import Scenario
from telluria.models.times import DAY_US, SECOND_US, format_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.simulation.records import NETWORK, channel_names, cut, day_packets
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation

_PACKET_US = 10 * SECOND_US


def sources_text(scenario: Scenario, start_us: int, rate_hz: float, seedlink: str, fdsn: str) -> str:
    """The tables of a config that follows the servers."""
    return f"""
[[sources]]
name = "simulated stations"
kind = "seedlink"
address = "{seedlink}"
network = "{NETWORK}"
channels = {list(channel_names(rate_hz))}
start = "{format_time(start_us)}"

[[catalogs]]
name = "simulated earthquakes"
kind = "fdsn"
url = "{fdsn}"
start = "{format_time(scenario.start_us)}"
format = "text"
"""


class Broadcast:
    """Fills the servers' holdings. `events(start_us, end_us)` gives the earthquakes of a span."""

    def __init__(
        self, scenario: Scenario, events: Callable[[int, int], Catalog], start_us: int, rate_hz: float
    ) -> None:
        self._scenario, self._events, self._rate_hz = scenario, events, rate_hz
        self._sent_us = start_us
        self._today: list[Packet] = []
        self.holdings = Holdings(NETWORK, simulated=True)
        for site in scenario.sites:
            self.holdings.add_site(
                ServedStation(site.name, site.latitude, site.longitude, channel_names(rate_hz), rate_hz)
            )
        self.holdings.add_events(events(scenario.start_us, start_us))

    def send_until(self, end_us: int) -> None:
        """Give the servers all the samples and earthquakes before a time."""
        while (start_us := self._sent_us) < end_us:
            day = start_us // DAY_US
            if not self._today or self._today[0].start_us != day * DAY_US:
                sites = self._scenario.sites
                self._today = [
                    p for s in sites for p in day_packets(self._scenario, s.name, day, self._rate_hz)
                ]
            self._sent_us = min(end_us, (day + 1) * DAY_US)
            self.holdings.add_packets(cut(packet, start_us, self._sent_us) for packet in self._today)
            self.holdings.add_events(self._events(start_us, self._sent_us))

    def follow(self, speed: float, stop: threading.Event) -> None:
        """Go on at `speed` times real time, but never beyond the present."""
        from_us, began = self._sent_us, time.monotonic()
        while not stop.wait(0.5):
            due_us = min(from_us + round(speed * (time.monotonic() - began) * SECOND_US), wall_clock_us())
            self.send_until(min(due_us // _PACKET_US * _PACKET_US, self._sent_us + DAY_US))
