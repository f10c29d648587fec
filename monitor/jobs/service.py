"""What the live monitor's services are given."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from telluria.ingest.live.intake import Intake
    from telluria.monitor.config.file import Config
    from telluria.monitor.hub.hub import Hub


@dataclass(frozen=True)
class Live:
    """What a service gets. It runs in a thread until `stop` is set; if it raises, the monitor exits."""

    config: "Config"
    hub: "Hub"
    stop: threading.Event
    intake: "Intake | None"  # None in a cluster's hub, where the ingest role runs the sources


Service = Callable[[Live], None]
