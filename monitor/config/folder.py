"""A monitor's folder: its config file, and the mark of a simulation."""

from pathlib import Path

from telluria.models.errors import InputError

CONFIG_FILE = "telluria.toml"
TERM_FILE = "term.json"  # says that this folder is the primary of a replica


def require_monitor(directory: Path) -> None:
    """Refuse a folder that holds no monitor's config."""
    if not (directory / CONFIG_FILE).is_file():
        raise InputError(f"{directory} holds no {CONFIG_FILE}; `telluria init` makes one")


MARK_FILE = "simulation.json"


def is_simulated(path: Path) -> bool:
    """Whether a path lies in a simulation's folder."""
    path = path.resolve()
    return any((folder / MARK_FILE).is_file() for folder in (path, *path.parents))
