import gzip
import os
import shutil
import threading
import time

import numpy as np
import pytest

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.live import folders, scanning
from telluria.ingest.live.feed import SourceError, Watch
from telluria.ingest.miniseed import encode
from telluria.ingest.recordings.waveforms import read_waveforms
from telluria.models.times import parse_time
from telluria.monitor.feeds.running import catalog_feed, waveform_feeds
from telluria.monitor.reports.catalog_table import write_catalog
from telluria.monitor.store.events import complete_spans, complete_until, preferred_reports, warnings_since
from tests.ingest.live.rig import Recorder, config_of, ramp


def watching(folder, intake, table="sources", **keys):
    """Starts a source, and gives a function that polls it twice."""
    config = config_of(table, kind="folder", path=folder, **keys)
    feed = (
        next(waveform_feeds(config, intake))[1]
        if config.sources
        else catalog_feed(config, config.catalogs[0])
    )
    watch = Watch("a", intake, threading.Event())
    return lambda: (feed.step(watch), feed.step(watch))


def write(path, packets):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.writelines(record for packet in packets for record in encode(packet))


def samples(packets, channel):
    return np.concatenate([packet.samples for packet in packets if packet.channel == channel])


def test_a_gems_recorders_files_arrive_in_order_even_while_being_written(shared, tmp_path):
    first, second, third = sorted((shared / "geoelectric/huzs").glob("*.grf"))
    folder, intake = tmp_path / "HUZS", Recorder()
    folder.mkdir()
    shutil.copy(second, folder / "a.grf")
    shutil.copy(first, folder / "b.grf")
    poll = watching(tmp_path, intake)
    for size in (0, 10, 50_001, 120_000, None):
        (folder / "c.grf").write_bytes(third.read_bytes()[:size])
        poll()
    expected = list(read_waveforms([first, second, third], ReadOptions(station="HUZS")))
    assert {packet.station for packet in intake.received} == {"HUZS"} and intake.links["a"] is None
    for channel in {packet.channel for packet in expected}:
        np.testing.assert_array_equal(samples(intake.received, channel), samples(expected, channel))


def test_half_a_line_is_not_a_value(tmp_path):
    lines = [f"2024-03-01T00:00:{second:02}Z,{100 + second},{200 + second}\n" for second in range(40)]
    text, intake = "time,ex,ey\n" + "".join(lines), Recorder()
    poll = watching(tmp_path, intake, station="AAA")
    for end in (text.index("220") + 2, text.index("00:30") + 1, None):
        (tmp_path / "today.csv").write_text(text[:end])
        poll()
    assert samples(intake.received, "ey").tolist() == list(range(200, 240))


def test_a_remark_on_every_file_is_logged_once(tmp_path, caplog):
    caplog.set_level("INFO")
    poll = watching(tmp_path, Recorder())
    for hour in range(3):
        write(tmp_path / str(hour), ramp(hour * 100, hour * 100 + 100, "ONCE", ["LQ1", "LQ2", "LFZ"]))
        poll()
    assert caplog.text.count("not LFZ") == 1


def test_channels_may_come_in_files_of_their_own(tmp_path):
    intake = Recorder()
    poll = watching(tmp_path, intake)
    for channel in ("LQ1", "LFZ", "LQ2"):
        write(tmp_path / channel, ramp(0, 500, channels=[channel]))
        poll()
    assert intake.has((0, 500)) and not intake.seconds(channel="LFZ") and not intake.errors


def test_a_restart_reads_only_what_is_new_including_folders_moved_in(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_OVERLAP_NS", 0)
    root, before, after = tmp_path / "in", Recorder(), Recorder()
    write(tmp_path / "elsewhere/deep/1", ramp(1000, 1100))
    write(root / "day1/1", ramp(0, 100))
    time.sleep(0.05)  # file times are coarse
    write(root / "day1/2", ramp(100, 200))
    watching(root, before)()
    write(root / "day1/3", ramp(200, 300))
    os.utime(root / "day1/3", (0, 0))  # as a copy that keeps old times does
    time.sleep(0.05)
    (tmp_path / "elsewhere").rename(root / "day9")
    after.cursors = before.cursors
    watching(root, after)()
    assert before.has((0, 200)) and after.has((100, 300), (1000, 1100))


def test_a_cold_folder_is_not_opened_until_it_gains_a_file_or_an_hour_passes(tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "_COLD_NS", -(10**10))
    write(tmp_path / "old/1", ramp(0, 100))
    (tmp_path / "old/loop").symlink_to(tmp_path)
    scanner = scanning.Scanner(tmp_path)

    def names():
        time.sleep(0.05)
        return [file.path.name for file in scanner.scan()[0]]

    assert names() == ["1"]
    write(tmp_path / "old/2", ramp(0, 100))
    assert names() == ["2"]
    write(tmp_path / "old/1", ramp(100, 200))
    assert names() == []
    monkeypatch.setattr(scanning, "_FULL_SCAN_S", 0)
    assert names() == ["1"]


def test_a_file_that_cannot_be_read_is_named_and_read_once_the_config_is_mended(
    shared, tmp_path, monkeypatch
):
    monkeypatch.setattr(folders, "_OVERLAP_NS", 0)
    shutil.copy(next((shared / "geoelectric/huzs").glob("*.grf")), tmp_path / "nameless.grf")
    (tmp_path / "README").write_text("The recorder is in the shed.\n")
    time.sleep(0.05)
    write(tmp_path / "good", ramp(0, 100))
    intake = Recorder()
    watching(tmp_path, intake)()
    assert intake.has((0, 100)) and "nameless.grf: its station is not known" in intake.links["a"]
    assert "more" not in intake.links["a"]
    watching(tmp_path, intake, station="HUZS")()
    assert intake.links["a"] is None and any(packet.rate_hz == 15 for packet in intake.received)


def test_a_folder_that_goes_and_comes_back_is_not_read_again(tmp_path):
    root, intake = tmp_path / "in", Recorder()
    write(root / "1", ramp(0, 100))
    poll = watching(root, intake)
    poll()
    root.rename(tmp_path / "away")
    with pytest.raises(SourceError, match="No such file"):
        poll()
    (tmp_path / "away").rename(root)
    poll()
    assert len(intake.received) == 2


def test_gdms_exports_overlap_revise_and_leave_holes(shared, tmp_path):

    with gzip.open(shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz", "rt") as file:
        header, *rows = file
    root, intake = tmp_path / "gdms", Recorder(tmp_path, parse_time("2026"))
    root.mkdir()
    poll = watching(root, intake, "catalogs")

    def export(name, first, end, least=3.0, revise=lambda cells: cells):
        cells = [revise(row.split(",")) for row in rows if first <= row < end]
        (root / name).write_text(header + "".join(",".join(c) for c in cells if float(c[5]) >= least))
        poll()
        return intake.quakes()

    def moved(cells):
        return [*cells[:2], f"{float(cells[2]) + 0.01:.4f}", *cells[3:]]

    before = export("a.csv", "2012-01", "2012-07")
    after = export("b.csv", "2012-04", "2012-07", revise=moved)
    assert after.id.tolist() == before.id.tolist() and 100 < (after.latitude != before.latitude).sum() < len(
        after
    )

    export("large.csv", "2012-01", "2014", least=5.0)
    assert complete_until(intake.store, "a", intake.clock_us) == before.time_us[-1]
    export("d.csv", "2012-10", "2013")
    assert len(complete_spans(intake.store, "a")) == 2
    export("c.csv", "2012-07", "2012-10")
    assert len(complete_spans(intake.store, "a")) == 1

    count = len(intake.quakes())
    shutil.copy(shared / "catalogs/taiwan/GDMScatalog_1973-2024_ML5_excel_damaged.csv", root)
    poll()
    assert "excel_damaged" in intake.links["a"] and len(intake.quakes()) == count


@pytest.mark.parametrize("column", ["id", "remark"])
def test_a_removed_export_keeps_its_events_and_a_warning_says_how_to_withdraw_one(tmp_path, capfd, column):
    root, intake = tmp_path / "in", Recorder(tmp_path, parse_time("2024-03-01T12:00"))
    root.mkdir()
    poll = watching(root, intake, "catalogs")
    header, row = (
        f"{column},time,latitude,longitude,depth,mag",
        "drill,2024-03-01T11:00:00Z,23.8,121.6,10,7.0",
    )
    (root / "old.csv").write_text(f"{header}\nreal,2024-01-05T00:00:00Z,23.0,121.0,10,4.0\n")
    (root / "new.csv").write_text(f"{header}\n{row}\n")
    poll()
    (root / "old.csv").unlink()
    (root / "new.csv").rename(root / "drill.csv")
    poll(), poll()
    assert not warnings_since(intake.store, 0)

    (root / "drill.csv").unlink()
    poll()
    ((_, warning),) = warnings_since(intake.store, 0)
    assert warning.startswith("drill.csv was removed") and len(intake.quakes()) == 2

    write_catalog(preferred_reports(intake.store, intake.clock_us, 0, intake.clock_us))
    header, _, row = capfd.readouterr().out.splitlines()
    (root / "withdrawn.csv").write_text(f"{header},status\n{row},deleted\n")
    poll()
    assert intake.quakes().magnitude.tolist() == [4.0]
