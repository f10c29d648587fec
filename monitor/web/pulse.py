"""Whether a hub is at work on the store."""

from telluria.monitor.store.health import Condition as Condition
from telluria.monitor.store.health import hub_condition


class Pulse:
    feel = staticmethod(hub_condition)
