import io
import subprocess
import sys

import numpy as np
import pytest

from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.monitor.reports.output import write_csv

CLEAN = """id,time,latitude,longitude,depth_km,magnitude,magnitude_type
'=1+1,1356-10-18T14:00:00.000Z,47.5,7.6,,6.6,Mw
b,2024-04-02T23:58:09.500Z,23.86,121.58,22.5,7.19,ML
"""


def test_a_clean_table_comes_out_and_reads_back(telluria, tmp_path):
    (tmp_path / "a.csv").write_bytes(
        "id;when;lat;lon;depth;größe;magType;type\nb;03/04/2024 07:58:09,5;23,86;121,58;22,5;7,19;ML;\n"
        "c;04/04/2024 00:00;24;121;0;2;ML;quarry blast\n=1+1;18/10/1356 22:00;47,5;7,6;;6,6;Mw;odd\n".encode(
            "cp1252"
        )
    )
    options = "--columns", "time=when,mag=größe", "--time-zone", "+08:00", "--encoding", "cp1252"
    done = telluria("catalog", tmp_path / "a.csv", *options)
    assert done.stdout == CLEAN and "1 quarry blast" in done.stderr
    assert telluria("catalog", "/dev/stdin", input=CLEAN).stdout == CLEAN
    assert telluria("catalog", "/dev/stdin", "--region", "taiwan", input=CLEAN).stdout.count("\n") == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--time-zone", "Mars/Olympus"], "not a time zone"),
        (["--encoding", "hex"], "not a text encoding"),
        (["--columns", "size=5"], "does not know 'size'"),
        (["--columns", "time=nope"], "no column 'nope'"),
    ],
)
def test_a_wrong_option_is_named(telluria, options, cause):
    assert cause in telluria("catalog", "/dev/stdin", *options, input=CLEAN, ok=False).stderr


def test_a_long_table_is_written_in_order_and_its_header_stays_text():
    out, numbers = io.BytesIO(), np.arange(40_000)
    write_csv(["=a,b", "n"], [{"=a,b": "花蓮", "n": np.where(numbers == 1, np.nan, numbers)}], out)
    lines = out.getvalue().decode().splitlines()
    assert lines == ['"\'=a,b","n"', "花蓮,0", "花蓮,", *(f"花蓮,{n}" for n in numbers[2:])]


def test_the_commands_on_plain_files_do_not_load_pandas(tmp_path):
    """It would take a fifth of their time."""
    (tmp_path / "a.csv").write_text("time,lat,lon,depth,mag,id\n2024-04-02T23:58:09Z,23.86,121.58,22,7.2,b\n")
    records = encode(Packet("A", "LQ1", 10**15, 1.0, np.arange(4000, dtype=np.int32)))
    (tmp_path / "a.mseed").write_bytes(b"".join(records))
    script = "import atexit, sys; atexit.register(lambda: print('pandas' in sys.modules));"
    script += "from telluria.monitor.cli.main import main; main()"
    for command in (["catalog", "a.csv"], ["indexes", "a.mseed"]):
        done = subprocess.run([sys.executable, "-c", script, *command], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0 and done.stdout.endswith(b"\nFalse\n")
