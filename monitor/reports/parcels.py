"""Moved to `notifications`."""

from telluria.monitor.reports.notifications import bulletin_notification as bulletin_parcel  # noqa: F401
from telluria.monitor.reports.notifications import map_of  # noqa: F401
