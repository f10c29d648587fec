"""Alerts, as the hub sees them."""

from typing import TYPE_CHECKING

from telluria.models.errors import InputError
from telluria.monitor.alerting import bulletins, delivery, trials, watches
from telluria.monitor.alerting.settings import AlertSettings
from telluria.monitor.config import Config
from telluria.monitor.features import ExportOptions, Feature
from telluria.monitor.output import note
from telluria.monitor.regions import Region
from telluria.monitor.store.database import Store

if TYPE_CHECKING:
    from fastapi import APIRouter

_TEMPLATE = """\
[alerts]
# actual = false  # until this is true, every message has the status Test
# sender = "duty@observatory.example"  # names you in CAP
# sender_name = "Telluria"
# contact = ""
# url = "https://telluria.observatory.example"  # where recipients reach the pages
# time_zone = "Asia/Taipei"  # of the times in messages; UTC outside the taiwan preset
# token = "${{TELLURIA_TOKEN}}"  # 16 characters or more; lets the page acknowledge and approve
# approval = false  # an analyst must approve before an authority is told
# approve_within = "2h"  # then it is escalated
# acknowledge_within = "12h"
# heartbeat = "${{HEARTBEAT_URL}}"  # called every minute, so that something outside notices a dead monitor
# An area gets a probability alert at this chance of this magnitude in 7 days, and this gain over the usual:
# probability = {d.probability}
# magnitude = {d.magnitude}
# gain = {d.gain:g}

# [alerts.smtp]
# host = "mail.observatory.example"
# port = 587
# sender = "telluria@observatory.example"
# user = "telluria"
# password = "${{SMTP_PASSWORD}}"

# [[alerts.areas]]
# name = "East"
# name_zh = "東部"
# box = [{box.south:g}, {box.north:g}, {middle:g}, {box.east:g}]  # or polygon = [[latitude, longitude], ...]

# [[alerts.recipients]]
# name = "Fire agency"
# role = "authority"  # or "analyst", or "operator"
# email = "duty@agency.example"  # or webhook = "https://..." with secret = "...", or apprise = "tgram://..."
# language = "en"  # or "zh-TW"
# areas = ["East"]  # everywhere if not set
"""


def _template(region: Region) -> str:
    box = region.box
    return _TEMPLATE.format(d=AlertSettings(), box=box, middle=round((box.west + box.east) / 2, 1))


def _export(store: Store, config: Config, options: ExportOptions) -> None:
    if options.out is None:
        raise InputError("alerts are CAP files, so give --out FOLDER")
    options.out.mkdir(parents=True, exist_ok=True)
    query = "SELECT identifier, cap FROM alert_messages WHERE sent_us >= ? AND sent_us < ?"
    rows = store.rows(query, options.start_us, options.end_us)
    for identifier, document in rows:
        (options.out / f"{identifier}.xml").write_bytes(document)
    note(f"CAP files written to {options.out}: {len(rows)}")


def _pages(config: Config) -> "APIRouter":
    from telluria.monitor.alerting.pages import router

    return router(config)


FEATURE = Feature(
    jobs=(*watches.JOBS, bulletins.JOB),
    services=(delivery.courier, delivery.heartbeat),
    exports={"alerts": _export},
    checks=trials.checks,
    problems=delivery.undelivered,
    pages=_pages,
    config_template=_template,
)
