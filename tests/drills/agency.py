"""An agency that publishes a real sequence, and makes the mistakes that agencies make."""

from dataclasses import dataclass, replace

import numpy as np

from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_time
from telluria.monitor.simulation.serving.fdsn import Reply
from telluria.monitor.simulation.serving.holdings import Holdings
from tests.ingest.live.rig import ScriptedServer


@dataclass(frozen=True)
class Quake:
    id: str
    time_us: int
    latitude: float
    longitude: float
    depth_km: float
    magnitude: float


class Agency:
    """`listed` is the truth that the monitor should hold: each event's last sound version."""

    def __init__(self, real):
        columns = (real.time_us, real.latitude, real.longitude, np.nan_to_num(real.depth_km), real.magnitude)
        self.coming = [
            Quake(f"q{n}", *row) for n, row in enumerate(zip(*(c.tolist() for c in columns), strict=True))
        ]
        self.listed, self.late, self.down_us = {}, [], None

    def publish_until(self, now_us, hold_back=False):
        """List the real events up to now. With `hold_back`, the largest of them is listed only later."""
        due = [quake for quake in self.coming if quake.time_us < now_us]
        del self.coming[: len(due)]
        if hold_back and due:
            due.remove(largest := max(due, key=lambda quake: quake.magnitude))
            self.late.append(largest)
        self.publish(*due)

    def publish(self, *quakes):
        self.listed |= {quake.id: quake for quake in quakes}
        self._write(quakes)

    def mistype(self, quake):
        """7.2 becomes 72."""
        self._write([replace(quake, magnitude=round(10 * quake.magnitude))])

    def delete(self, quake):
        del self.listed[quake.id]
        self._delete(quake)


class FdsnAgency(Agency):
    def __init__(self, real, folder, stack):
        super().__init__(real)
        self._holdings = Holdings()
        server = ScriptedServer(self._holdings, lambda *_: self.down_us and Reply(503))
        url, start = stack.enter_context(server).url, format_time(int(real.time_us[0]))
        self.settings = f'kind = "fdsn"\nurl = "{url}"\nformat = "geojson"\nstart = "{start}"'

    def set_down(self, since_us):
        self.down_us = since_us

    def _write(self, quakes):
        if quakes:
            names, *columns = zip(*(vars(quake).values() for quake in quakes), strict=True)
            self._holdings.add_events(Catalog.of(*columns, "Mw", names))

    def _delete(self, quake):
        self._holdings.delete_event(quake.id)


class FolderAgency(Agency):
    """It keeps one export of its history, and writes the one of recent events again after every change."""

    def __init__(self, real, folder, stack):
        super().__init__(real)
        self._folder, self._rows, self._history = folder / "exports", {}, None
        self._folder.mkdir()
        self.settings = 'kind = "folder"\npath = "exports"'

    def set_down(self, since_us):
        if bool(since_us) != bool(self.down_us):
            self._folder = self._folder.rename(self._folder.with_name("away" if since_us else "exports"))
        self.down_us = since_us

    def add_stray_row(self, time_us):
        small = min(self.listed.values(), key=lambda quake: quake.magnitude)
        self._write([replace(small, id=f"stray{time_us}", time_us=time_us)])

    def _write(self, quakes, kind="earthquake"):
        for q in quakes:
            time = format_time(q.time_us)
            self._rows[q.id] = (
                q.time_us,
                f"{q.id},{time},{q.latitude},{q.longitude},{q.depth_km},{q.magnitude},{kind}",
            )
        if self._history is None:
            self._save("history.csv", self._rows.values())
            newest_us = max(time_us for time_us, _ in self._rows.values())
            self._rows = self._history = {
                k: row for k, row in self._rows.items() if row[0] > newest_us - 30 * DAY_US
            }
        if quakes:
            self._save("recent.csv", self._rows.values())

    def _delete(self, quake):
        self._write([quake], "not existing")

    def _save(self, name, rows):
        lines = ["id,time,latitude,longitude,depth,mag,type", *(line for _, line in sorted(rows))]
        (self._folder / name).write_text("\n".join(lines) + "\n")
