"""A seeded run of bad days. Each step does one thing to the world, and then the guarantees are checked."""

import random
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache

import time_machine

import telluria
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, YEAR_US, parse_time
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.jobs.health.soundness import store_damage
from telluria.monitor.store import alerts as records
from tests.drills import guarantees
from tests.drills.agency import FdsnAgency, FolderAgency, Quake
from tests.drills.monitor import Monitor


@dataclass(frozen=True)
class Scene:
    file: str
    box: tuple[float, float, float, float]
    mc: float
    start: str


SCENES = (
    Scene("italy/horus.csv.gz", (41.5, 43.5, 12.5, 14.5), 3.5, "2016-08-22"),  # Amatrice
    Scene("italy/horus.csv.gz", (41.5, 43.5, 12.5, 14.5), 3.5, "2016-10-25"),  # Visso and Norcia
    Scene("taiwan/GDMScatalog_2000-2025_ML3.csv.gz", (22.5, 24.8, 120, 122.3), 4.5, "2024-04-01"),  # Hualien
    Scene("sumatra", (-2, 0.5, 98.5, 101), 4.7, "2009-09-28"),  # Padang, 81 km deep
)


@cache
def _real_events(catalogs, scene):
    start_us = parse_time(scene.start)
    found = telluria.read_catalog(catalogs / scene.file, box=scene.box, min_magnitude=scene.mc).events
    return found.between(start_us - 3 * YEAR_US, start_us + YEAR_US)


class Drill:
    """Use it in a `with` block, and call `step`. `log` says what has been done."""

    def __init__(self, seed, folder, catalogs):
        self.random, self.log, self._stack = random.Random(seed), [], ExitStack()
        self.scene, self.approval = SCENES[seed % 4], seed % 3 == 1
        self.monitor = Monitor(folder, parse_time(self.scene.start))
        self._machine = self._stack.enter_context(time_machine.travel(self.now_us / 1e6, tick=False))
        kind = FolderAgency if seed // 4 % 2 else FdsnAgency
        self.agency = kind(_real_events(catalogs, self.scene), folder, self._stack)
        self.catalog_name, self.recipients, self.bad_edit = "agency", ["analyst", "authority"], False
        self.approved, self.record = {}, {}

    def __enter__(self):
        self.agency.publish_until(self.now_us)
        self._write_config()
        assert self.monitor.start()
        self._settle()
        return self

    def __exit__(self, error, *_):
        with self._stack:
            damage = not error and store_damage(self.monitor.store)
            self.monitor.stop()
        assert not damage, damage

    @property
    def now_us(self):
        return self.monitor.true_us

    def step(self, action=None, *arguments):
        """Do something, by default at random. Give the monitor under a minute, and check the guarantees."""
        action = action or self.random.choices(*zip(*ACTIONS.items(), strict=True))[0]
        self.log.append(f"{(self.now_us - parse_time(self.scene.start)) / DAY_US:.3f} {action.__name__}")
        action(self, *arguments)
        self._settle()
        guarantees.check(self)

    def _advance(self, span_us, hold_back=False):
        self.monitor.true_us += span_us
        self._machine.move_to(self.now_us / 1e6)
        self.agency.publish_until(self.now_us, hold_back)

    def _settle(self):
        self.monitor.poll()
        self.monitor.true_us += SECOND_US
        self._machine.move_to(self.now_us / 1e6)
        self.monitor.work()

    def _write_config(self):
        people = "".join(
            f'[[alerts.recipients]]\nname = "{name}"\nrole = "{name.rstrip("0123456789")}"\n'
            'webhook = "http://127.0.0.1:9/never-called"\nsecret = "key"\n'
            for name in self.recipients
        )
        text = (
            f"[region]\nbox = {list(self.scene.box)}\nmc = {self.scene.mc}\n[studies]\nrun = []\n"
            f'[[catalogs]]\nname = "{self.catalog_name}"\n{self.agency.settings}\n'
            f"[alerts]\napproval = {str(self.approval).lower()}\n{people}"
        )
        (self.monitor.folder / "telluria.toml").write_text(text + "mistake = \n" * self.bad_edit)

    def recent(self, magnitude=5.0):
        """The listed shocks of the last five days."""
        listed = self.agency.listed.values()
        return [q for q in listed if q.magnitude >= magnitude and q.time_us > self.now_us - 5 * DAY_US]

    def wait(self, span_us=None):
        self._advance(span_us or round(MINUTE_US * 10 ** self.random.uniform(0, 3.3)))

    def wait_for_a_real_shock(self, hold_back=False):
        shock = next((quake for quake in self.agency.coming if quake.magnitude >= 5.5), None)
        until_us = min(shock.time_us + 30 * SECOND_US if shock else 2**62, self.now_us + 4 * DAY_US)
        self._advance(max(until_us - self.now_us, MINUTE_US), hold_back)

    def miss_a_shock(self):
        self.wait_for_a_real_shock(hold_back=True)

    def list_a_late_shock(self):
        self._advance(MINUTE_US)
        self.agency.publish(*self.agency.late)
        self.agency.late.clear()

    def invent_a_shock(self, magnitude=None, place=None):
        self._advance(2 * MINUTE_US)
        south, north, west, east = self.scene.box
        place = place or (
            round(self.random.uniform(south, north), 3),
            round(self.random.uniform(west, east), 3),
        )
        depth_km = 10 if magnitude else self.random.choice([10, 10, 25, 300])
        magnitude = magnitude or self.random.choice([5.4, 6.2, 6.6, 7.2, 8.0])
        self.agency.publish(
            Quake(f"false{len(self.log)}", self.now_us - 30 * SECOND_US, *place, depth_km, magnitude)
        )

    def _change_a_shock(self, change):
        self._advance(self.random.randint(1, 10) * MINUTE_US)
        if shocks := self.recent(6.0) or self.recent():
            change(self.random.choice(shocks))

    def delete_a_shock(self):
        self._change_a_shock(self.agency.delete)

    def mistype_a_shock(self):
        """Not during an outage: the monitor could not know the sound version that the mistake replaces."""
        self._change_a_shock(lambda quake: self.agency.down_us or self.agency.mistype(quake))

    def revise_a_shock(self):
        def revise(quake):
            magnitude = min(
                round(quake.magnitude + self.random.choice([-2, -0.6, -0.3, 0.1, 0.3, 0.8]), 2), 8.5
            )
            self.agency.publish(replace(quake, magnitude=magnitude, latitude=round(quake.latitude + 0.02, 4)))

        self._change_a_shock(revise)

    def list_a_row_with_a_wrong_year(self, year=None):
        self._advance(MINUTE_US)
        if isinstance(self.agency, FolderAgency):
            self.agency.add_stray_row(parse_time(year or self.random.choice(["1970-01-02", "2042"])))

    def switch_the_agency(self):
        """An outage begins, or ends. Most of the time the agency is up."""
        down = not self.agency.down_us and self.random.random() < 0.4
        self.agency.set_down(self.now_us if down else None)
        self._advance(MINUTE_US)

    def switch_a_recipient(self):
        dead = [phone for phone in self.monitor.phones.values() if phone.down_us]
        for phone in dead:
            phone.down_us = None
        if not dead:
            self.monitor.phones[self.random.choice(self.recipients)].down_us = self.now_us
        self._advance(11 * MINUTE_US)  # past the longest wait between two attempts

    def step_the_clock(self, step_us=None):
        steps_us = [8 * HOUR_US, -8 * HOUR_US, 20 * YEAR_US]
        self.monitor.error_us = 0 if self.monitor.error_us else step_us or self.random.choice(steps_us)
        self._advance(MINUTE_US)

    def restart(self):
        self.monitor.error_us = 0
        self._advance(self.random.choice([MINUTE_US, HOUR_US, DAY_US]))
        self.bad_edit = False
        self._write_config()
        assert self.monitor.start()

    def run_once_with_the_clock_ahead(self, ahead_us=None):
        """The operator overrules the refusal, then sees the mistake, and does as the next refusal says."""
        self.restart()
        self.monitor.error_us = ahead_us or self.random.choice([8 * HOUR_US, YEAR_US])
        assert self.monitor.start(trust_clock=True)
        self._settle()
        self.monitor.error_us = 0
        self._advance(2 * MINUTE_US)
        assert not self.monitor.start(), "a clock far behind the store's was accepted"
        assert self.monitor.start(trust_clock=True)

    def edit_the_config(self, edit=None):
        edit = edit or self.random.choice(["rename", "recipient", "mistake", "mend"])
        self.bad_edit = edit == "mistake"
        if edit == "rename":
            self.catalog_name = f"agency{len(self.log)}"
        elif edit == "recipient":
            self.recipients = [*self.recipients[:2], f"authority{len(self.log)}"]
        self._write_config()
        self._advance(MINUTE_US)
        self.monitor.take_up_edit()

    def decide(self, approve=None):
        self._advance(MINUTE_US)
        store = self.monitor.store
        for alert in records.open_alerts(store, "probability"):
            if records.handling_of(store, alert.id).approval == "awaited":
                yes = self.random.random() < 0.7 if approve is None else approve
                actions.decide(store, alert.id, yes, "analyst")
                if yes:
                    self.approved[alert.id] = alert.finding.cause


ACTIONS = {
    Drill.wait: 28,
    Drill.wait_for_a_real_shock: 6,
    Drill.miss_a_shock: 2,
    Drill.list_a_late_shock: 5,
    Drill.invent_a_shock: 5,
    Drill.delete_a_shock: 6,
    Drill.mistype_a_shock: 3,
    Drill.revise_a_shock: 6,
    Drill.list_a_row_with_a_wrong_year: 2,
    Drill.switch_the_agency: 7,
    Drill.switch_a_recipient: 6,
    Drill.step_the_clock: 4,
    Drill.restart: 5,
    Drill.run_once_with_the_clock_ahead: 1,
    Drill.edit_the_config: 6,
    Drill.decide: 8,
}
