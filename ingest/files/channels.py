"""Moved to `recordings.channels`."""

from telluria.ingest.recordings.channels import choose_channels as electric_pair

__all__ = ["electric_pair"]
