import importlib
import json
import subprocess
import sys

import pytest
import typer

from telluria.monitor.cli.main import COMMANDS

NAMES = [name for group in COMMANDS.values() for name in group]


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help(name, capsys):
    command = typer.main.get_command(
        importlib.import_module(f"telluria.monitor.cli.{name.replace('-', '_')}").app
    )
    command(["--help"], prog_name=name, standalone_mode=False)
    assert f"Usage: {name}" in capsys.readouterr().out


def test_status_loads_nothing_heavy():
    code = "import sys, telluria.monitor.cli.main, telluria.monitor.cli.status; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pydantic", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nonsense"], "no command 'nonsense'"),
        (["status", "nowhere"], "telluria init"),
        (["init", "new"], "--region"),
        (["init", "new", "--box=1,2,3"], "four numbers"),
        (["indexes", "nothing.csv"], "nothing.csv"),
        (["indexes", "nothing.csv", "--window", "30min"], "whole number of 0.01d"),
        (["indexes", "nothing.csv", "--plot", "missing/a.png"], "no folder missing"),
        (["states", "nothing.csv", "--plot", "a.txt"], "cannot draw a.txt"),
        (["catalog", "nothing.csv", "--min-magnitude", "nan"], "--min-magnitude must be a number"),
        (["forecast", "nothing.csv", "--mc", "inf"], "--mc must be a number"),
    ],
)
def test_a_mistake_gets_one_message(telluria, tmp_path, arguments, cause):
    done = telluria(*arguments, ok=False, cwd=tmp_path)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_init_takes_any_box_and_overwrites_nothing(telluria, tmp_path):
    telluria("init", tmp_path, "--box=-48,-34,165,181")
    assert "exists already" in telluria("init", tmp_path, "--region", "taiwan", ok=False).stderr
    assert "box = [-48.0, -34.0, 165.0, 181.0]" in (tmp_path / "telluria.toml").read_text(encoding="utf-8")
    assert json.loads(telluria("status", tmp_path, "--json").stdout)["running"] is False


def test_time_after_a_catalogue_is_not_taken_as_a_wait_for_the_next_event(telluria, shared):
    events = shared / "catalogs/etas_published/italy.csv"
    done = telluria("next-event", events, "--box=36,47,6,19", "--magnitude=4", "--at=2026", ok=False)
    assert "ends on 2013-11-01" in done.stderr
