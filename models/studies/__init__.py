"""Methods that inform the seismologist. None moves the published probability or raises an alert."""

from typing import Any

Report = dict[str, Any]  # a study's result: what `--json` prints, and what the monitor stores
