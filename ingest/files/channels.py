"""Moved to `recordings.channels`."""

from telluria.ingest.recordings.channels import electric_pair

__all__ = ["electric_pair"]
