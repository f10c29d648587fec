"""Options that have moved to options.py."""

from telluria.monitor.cli.options import Completeness, Positions

__all__ = ["Completeness", "Positions"]
