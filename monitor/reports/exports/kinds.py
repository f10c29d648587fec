"""What `export` can write."""

from telluria.monitor.reports.exports.aftershocks import export_aftershock_scores, export_aftershocks
from telluria.monitor.reports.exports.alerts import export_alerts
from telluria.monitor.reports.exports.events import export_events
from telluria.monitor.reports.exports.forecast import export_forecast
from telluria.monitor.reports.exports.reliability import export_cells, export_reliability
from telluria.monitor.reports.exports.stations import export_health, export_indexes, export_states
from telluria.monitor.reports.exports.traces import export_spectrum, export_waveform

EXPORTS = {
    "indexes": export_indexes,
    "states": export_states,
    "waveform": export_waveform,
    "spectrum": export_spectrum,
    "health": export_health,
    "events": export_events,
    "reliability": export_reliability,
    "cells": export_cells,
    "forecast": export_forecast,
    "aftershocks": export_aftershocks,
    "aftershock-scores": export_aftershock_scores,
    "alerts": export_alerts,
}
