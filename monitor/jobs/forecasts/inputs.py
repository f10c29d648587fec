"""What an archived map or sequence forecast records of its inputs, so that it can be made again."""

import math
from typing import TYPE_CHECKING, Any

from telluria.models.forecast.coverage import Coverage, Gaps
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.known_events import events_before, fingerprint
from telluria.monitor.version import VERSION

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

Header = dict[str, Any]


def header_of(store: Store, config: Config, catalog: Catalog, coverage: Coverage) -> Header:
    """The version, a checksum of the events, and where the catalogue fell short."""
    return {
        "version": VERSION,
        "simulated": store.simulated,
        "scale": config.region.scale,
        "stale": coverage.stale,
        "events": len(catalog),
        "fingerprint": fingerprint(catalog),
        "gaps": [(time_us, level if math.isfinite(level) else None) for time_us, level in coverage.gaps],
    }


def gaps_in(header: Header) -> Gaps:
    """The catalogue's gaps. JSON has no infinity, so None stands for a time with no catalogue at all."""
    return [(time_us, math.inf if level is None else level) for time_us, level in header["gaps"]]


def still_current(hub: "Hub", at_us: int, header: Header) -> bool:
    """False if events that count as known at `at_us` were stored while the forecast was being computed."""
    return hub.replaying or fingerprint(events_before(hub.store, at_us)) == header["fingerprint"]


def why_different(catalog: Catalog, header: Header) -> str:
    """The likely reason that a forecast made again from `catalog` differs from the archived one."""
    if fingerprint(catalog) != header["fingerprint"]:
        return "the stored events, or a source's offset or completeness, are not what it was made from"
    if header["version"] != VERSION:
        return f"it was issued by version {header['version']}, which can make it again"
    return "the events and the version are the same, so NumPy or the processor must compute differently"
