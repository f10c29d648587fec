"""Small monitors, fed by hand."""

from contextlib import contextmanager

import numpy as np

from telluria.models.geoelectric.blocks import COVERAGE, FIELDS, Blocks, summarise
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.training import train
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.worker.output import Output
from tests.monitor.worker.streams import START_US, WINDOW_US

FIRST = START_US // BLOCK_US


def configure(folder, text=""):
    folder.mkdir(exist_ok=True)
    (folder / "telluria.toml").write_text(f'{text}\n[region]\npreset = "taiwan"\n', encoding="utf-8")
    return load_config(folder)


@contextmanager
def hub_in(folder, text=""):
    with Hub(configure(folder, text)) as hub:
        yield hub


def blocks_with(variance, seed=0):
    """Blocks of white noise, each with its own variance."""
    signal = np.random.default_rng(seed).normal(size=(2, 20 * len(variance))) * np.repeat(
        np.sqrt(variance), 20
    )
    values = np.zeros((len(variance), 2, FIELDS))
    summarise(signal, np.arange(len(variance) + 1) * 20, np.eye(2), values)
    values[:, :, COVERAGE] = 1
    return Blocks(FIRST, values)


def regimes(days, seed=0):
    """A fourfold variance for 20 days in every 40."""
    return blocks_with(1 + 3.0 * (np.arange(days * 100) // 2000 % 2), seed)


def feed(hub, code, blocks, first=0, end=10**9):
    """Give the hub blocks `first` to `end`, counted from the start."""
    part = blocks.between(FIRST + first, FIRST + end)
    hub.move_clock(part.end * BLOCK_US)
    hub.accept([Output(code, part.end * BLOCK_US, blocks=[part])])


def adopt_first_model(hub, code):
    span = hub.station(code).history_us
    model = train(load_windows(hub.store, code, WINDOW_US, *span))
    with hub.store.transaction():
        hub.adopt(code, model, *span, "first")
    return model
