"""The entry point. A subcommand's module is imported only when it runs, to keep start-up quick."""

import importlib
import math
import os
import sqlite3
import sys
from collections.abc import Callable
from typing import Any

from telluria.models.errors import InputError
from telluria.monitor.jobs import threads

COMMANDS = {
    "Run a monitor": {
        "demo": "Watch a simulated Taiwan network: its history, then live at speed.",
        "init": "Write a commented config for a region.",
        "check": "Try the config, every source, sink and recipient.",
        "run": "Run the monitor.",
        "view": "Show the pages of a monitor that is not running, as of its last moment.",
        "replay": "Send history through the live path.",
        "status": "Show what works and what is broken.",
        "reprocess": "Recompute blocks from the archive, after a corrected gain or azimuth.",
        "export": "Write what the monitor has stored.",
        "alerts": "List, acknowledge, approve, silence and test alerts.",
        "archive": "Verify the record of issued forecasts, or recompute one.",
        "republish": "Rebuild InfluxDB from the store.",
        "dashboards": "Write Grafana's data source and dashboards.",
        "backup": "Save a monitor to one file.",
        "restore": "Bring a monitor back from a backup.",
        "promote": "Turn a standby into the monitor.",
        "simulate": "Make a network and a catalogue with known truth.",
    },
    "Work on your own files": {
        "indexes": "Compute C, V, S and K from waveforms.",
        "catalog": "Read earthquake catalogues into one clean table.",
        "states": "Find each station's hidden states from its indexes.",
        "reliability": "Test states against a catalogue: R_D maps and p-values.",
        "search": "Try the 28 settings of window and clusters.",
        "etas": "Fit the ETAS model and score it on a test period.",
        "forecast": "Map the probability of earthquakes.",
        "aftershocks": "Forecast what follows a large earthquake.",
        "evaluate": "Back-test forecasts and alerts, walking forward.",
        "regimes": "Find regimes in annual maximum magnitudes.",
        "next-event": "Forecast the next event with NCEL, beside naive baselines.",
        "magnitude-test": "Test whether magnitudes depend on their triggers'.",
        "tips": "Search and score GEMSTIP-style alarms.",
    },
}


def overview() -> str:
    """The text of `telluria --help`."""
    lines = [
        "Usage: telluria COMMAND [OPTIONS]",
        "",
        "Earthquake probability maps and alerts, honestly scored.",
    ]
    for title, group in COMMANDS.items():
        lines += ["", f"{title}:", *(f"  {name:<16}{summary}" for name, summary in group.items())]
    return "\n".join(
        [*lines, "", "`telluria COMMAND --help` gives a command's options; `--version` the version."]
    )


def _with_finite_numbers(run: Callable[..., Any]) -> Callable[..., Any]:
    """Python reads `nan` and `inf` as numbers, and comparisons with them fail silently."""

    def checked(**given: Any) -> Any:
        for name, value in given.items():
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"--{name.replace('_', '-')} must be a number, not {value}")
        return run(**given)

    return checked


def _dispatch(name: str, arguments: list[str]) -> None:
    if name in ("--help", "-h"):
        print(overview())
    elif name == "--version":
        from importlib.metadata import version

        print(f"telluria {version('telluria')}")
    elif any(name in group for group in COMMANDS.values()):
        import typer

        from telluria.monitor.notes import print_notes

        print_notes()
        module = importlib.import_module(f"telluria.monitor.cli.{name.replace('-', '_')}")
        command = typer.main.get_command(module.app)
        command.callback = command.callback and _with_finite_numbers(command.callback)
        command(arguments, prog_name=f"telluria {name}")
    else:
        raise InputError(f"there is no command {name!r}; `telluria --help` lists them")


def main() -> None:
    """Run the command on the command line. A user's mistake ends in one message, with no traceback."""
    os.environ.setdefault(threads.VARIABLE, "1")  # before NumPy loads; child processes inherit it
    name, *arguments = sys.argv[1:] or ["--help"]
    try:
        _dispatch(name, arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, sqlite3.OperationalError) as error:
        sys.exit(f"telluria: {error}")
    except sqlite3.DatabaseError as error:
        sys.exit(f"telluria: the store is damaged ({error}); restore a backup")
    except OSError as error:
        sys.exit(f"telluria: {error.filename}: {error.strerror}" if error.filename else f"telluria: {error}")
