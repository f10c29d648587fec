"""The demo: a simulated Taiwan network's history, and then its life at speed."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, SECOND_US, parse_time
from telluria.monitor.config.file import Config
from telluria.monitor.config.regions import preset
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.live import run_hub
from telluria.monitor.jobs.service import Live, Service
from telluria.monitor.notes import progress
from telluria.monitor.simulation import folder
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.history import add_events, replay_history
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store.database import Store
from telluria.monitor.worker.output import Output

REGION = preset("taiwan")
START_US = parse_time("2020")
END_US = START_US + 555 * DAY_US
# The seed is one whose history ends soon after a large earthquake, with both coupled stations in state 1.
SCENARIO = scenario_of(
    REGION, parse_time("2017"), coupled=["SHCH", "YULI"], factor=5.0, dwell_days=40.0, seed=251
)

_SETTINGS = """
# Shorter and rarer than the defaults, so that the history is made quickly.
[training]
minimum_history = "180d"
refit_every = "90d"
search = false

[forecast]
refit_every = "1y"
score_every = "14d"

[alerts]
token = "{token}"
"""


def prepare(directory: Path) -> Config:
    """Make the demo's folder, or open one made earlier. Any other folder is refused."""
    folder.reserve(directory, SCENARIO, form="demo")
    settings = _SETTINGS.format(token=secrets.token_urlsafe(12))
    return folder.keep_config(directory, folder.config_text(REGION, SCENARIO, settings))


def make_history(config: Config, blocks: SimulatedBlocks) -> None:
    """Replay the demo's 18 months, or what is left of them."""
    with Hub(config) as hub, progress("Simulating 18 months of 20 stations") as show:
        if hub.now_us <= END_US:
            folder.write_truth(config.directory, SCENARIO, START_US, END_US + 3650 * DAY_US)
            add_events(hub, earthquakes(SCENARIO, SCENARIO.start_us, END_US), END_US)
            replay_history(hub, blocks, START_US, END_US, show)


class _Network:
    """Feeds a live hub, and is its clock. Time stands still when the machine cannot keep up."""

    def __init__(self, blocks: SimulatedBlocks, now_us: int, speed: float) -> None:
        self._blocks, self.now_us, self._speed = blocks, now_us, speed

    def feed(self, live: Live) -> None:
        tick = time.monotonic()
        while not live.stop.wait(0.5):
            last, tick = tick, time.monotonic()
            from_us = self.now_us
            until_us = from_us + min(round((tick - last) * self._speed * SECOND_US), DAY_US)
            first, end = from_us // BLOCK_US, until_us // BLOCK_US
            found = self._blocks(first, end)
            outputs = [
                Output(code, until_us, blocks=[blocks] if first < end else []) for code, blocks in found
            ]
            with live.hub.store.transaction():
                self.now_us = until_us
                add_events(live.hub, earthquakes(SCENARIO, from_us, until_us), until_us)
                live.hub.accept(outputs)


def run_live(config: Config, blocks: SimulatedBlocks, speed: float, services: Sequence[Service]) -> None:
    """Go on from the store's last moment, at `speed` times real time, until a signal comes."""
    with Store(config.directory) as store:
        network = _Network(blocks, store.clock_us, speed)
    with Hub(config, lambda: network.now_us) as hub:
        run_hub(hub, [*services, network.feed], embedded=False)
