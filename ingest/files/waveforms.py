"""Moved to `recordings.waveforms`."""

from telluria.ingest.recordings.waveforms import read_waveforms

__all__ = ["read_waveforms"]
