"""The file that marks a folder, and all that lies in it, as simulated."""

from pathlib import Path

MARK_FILE = "simulation.json"


def is_simulated(path: Path) -> bool:
    path = path.resolve()
    return any((folder / MARK_FILE).is_file() for folder in (path, *path.parents))
