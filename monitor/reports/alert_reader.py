"""The one way in which pages and commands read alerts. It shows a reader only what they may see."""

import sqlite3
from dataclasses import asdict, dataclass, replace
from typing import Any

from telluria.alerts.bulletin import Bulletin, compose_bulletin
from telluria.alerts.cap import atom_feed
from telluria.alerts.messages import Message
from telluria.alerts.text import MESSAGES, Text, latest_chance_fact
from telluria.alerts.wording import compose
from telluria.models.times import DAY_US, format_second
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts.actions import present_us
from telluria.monitor.jobs.alerts.evidence import present_forecast
from telluria.monitor.jobs.alerts.issuing import issuer_of
from telluria.monitor.reports import notifications
from telluria.monitor.store import alert_audit, alert_outbox
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_views import AlertView, Visibility, visible_alerts, visible_messages
from telluria.monitor.store.database import LATEST_US, Store

_FEED_US = 30 * DAY_US


@dataclass(frozen=True)
class AlertReader:
    """The alerts of one monitor, for one reader.

    `unreleased` is for those who may approve. Others see an alert from its approval on, without the messages
    that were replaced before it. `staff` adds health alerts, notices, deliveries, the audit trail and the
    silences. `at_us` shows the alerts as they stood at an earlier time.
    """

    store: Store
    config: Config
    unreleased: bool = False
    staff: bool = False
    at_us: int | None = None

    @property
    def _view(self) -> Visibility:
        return Visibility(self.unreleased, self.staff, LATEST_US if self.at_us is None else self.at_us)

    @property
    def _now_us(self) -> int:
        return self.store.clock_us if self.at_us is None else self.at_us

    def alerts(self, open_only: bool = False) -> list[AlertView]:
        """The alerts, with the latest news first."""
        return visible_alerts(self.store, self._view, self._now_us, open_only=open_only)

    def earlier(self, limit: int) -> list[AlertView]:
        """The last `limit` alerts that are over, without the notices on stations."""
        found = visible_alerts(self.store, self._view, self._now_us, closed_limit=limit)
        return [alert for alert in found if alert.state != "open"]

    def alert(self, name: str) -> AlertView | None:
        """One alert, by its identifier or that of one of its messages."""
        found = visible_alerts(self.store, self._view, self._now_us, alert=name.strip().partition(".")[0])
        return found[0] if found else None

    def history(self, alert: str) -> list[Message]:
        """An alert's messages, oldest first."""
        return visible_messages(self.store, self._view, alert=alert)

    def message(self, identifier: str) -> Message | None:
        """One message."""
        return next(
            (m for m in self.history(identifier.partition(".")[0]) if m.identifier == identifier), None
        )

    def cap(self, identifier: str) -> bytes | None:
        """A message's CAP document, as it was issued."""
        return records.cap_of(self.store, identifier) if self.message(identifier) else None

    def map(self, identifier: str, language: str) -> bytes | None:
        """A message's map, as PNG."""
        message = self.message(identifier)
        return notifications.map_of(message, language) if message else None

    def text(self, message: Message, language: str, first: bool = False) -> Text:
        """A message as its recipients read it. `first` words an Update for someone new to the alert."""
        return compose(message, language, issuer_of(self.config).zone, first)

    def current_text(self, alert: AlertView, language: str) -> Text:
        """An alert's latest message, with the newest forecast's chance if the alert is in force."""
        message, area = alert.latest, alert.latest.finding.area
        text, told = self.text(message, language), message.finding.chance
        forecast = present_forecast(self.store, self.config, self._now_us)
        if not (alert.state == "open" and area and told and forecast and not forecast.stale):
            return text
        if (chance := forecast.outlook.chance_in(area)).start_us <= told.start_us:
            return text
        _ = MESSAGES.translator(language)
        fact = latest_chance_fact(_, chance, message.scale, issuer_of(self.config).zone)
        return replace(text, facts=(fact, *text.facts), essential=text.essential and text.essential + 1)

    def feed(self, language: str, base_url: str = "") -> bytes:
        """The Atom feed: the last 30 days and whatever is in force, of what authorities may read."""
        public, issuer = replace(self, unreleased=False, staff=False), issuer_of(self.config)
        found = visible_messages(self.store, public._view, since_us=self._now_us - _FEED_US)
        older = [alert.latest for alert in public.alerts(open_only=True) if alert.latest not in found]
        return atom_feed(older + found, replace(issuer, url=issuer.url or base_url), language, self._now_us)

    def bulletin(self) -> Bulletin | None:
        """The latest bulletin. It holds only what was released when it was issued."""
        return records.find_bulletin(self.store, at_us=self._view.at_us)

    def bulletin_text(self, bulletin: Bulletin, language: str) -> Text:
        """A bulletin in words."""
        return compose_bulletin(bulletin, language, issuer_of(self.config).zone)

    def bulletin_map(self, bulletin: Bulletin) -> bytes | None:
        """A bulletin's maps, as PNG."""
        return notifications.bulletin_map(self.config, bulletin)

    def deliveries(self, alert: AlertView) -> list[alert_outbox.OutboxRow]:
        """How the sending of an alert's latest message stands, for each recipient."""
        return alert_outbox.rows_for(self.store, [alert.latest.identifier]) if self.staff else []

    def trail(self, alert: str | None = None, limit: int = -1) -> list[sqlite3.Row]:
        """The audit trail's last rows, oldest first, with time_us, alert, actor, action and detail."""
        rows = alert_audit.trail(self.store, alert, limit, self._view.at_us) if self.staff else []
        return [row for row in rows if self._may_name(row["alert"])]

    def silences(self) -> list[dict[str, Any]]:
        """The silences in force now: number, until, kind, alert, station, area, recipient and reason."""
        return [
            {"number": s.number, "until": format_second(s.until_us), **asdict(s.scope), "reason": s.reason}
            for s in alert_audit.silences_at(self.store, present_us(self.store))
            if self.staff and self._may_name(s.scope.alert)
        ]

    def _may_name(self, alert: str) -> bool:
        return self.unreleased or not alert or self.alert(alert) is not None
