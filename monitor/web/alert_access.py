"""Which alerts a viewer may read. Every route reads them through `reader_for`."""

from fastapi import HTTPException, Request

from telluria.models.phrase import Phrase
from telluria.monitor.reports.alert_reader import AlertReader
from telluria.monitor.store.alert_views import AlertView
from telluria.monitor.store.database import Store
from telluria.monitor.web.access import viewer_of


def alert_id_of(name: str) -> str:
    """The identifier of an alert, from its own or from that of one of its messages."""
    return name.strip().partition(".")[0]


def reader_for(request: Request, store: Store, name: str = "", past_us: int | None = None) -> AlertReader:
    """The viewer's reader of all alerts or, given the `name` of an alert or a message, of that one.

    Someone who came by the link in a message may read more of its alert than of the others.
    """
    viewer, alert_id = viewer_of(request), alert_id_of(name)
    linked = viewer.links.get(alert_id)
    staff = viewer.internal or (linked is not None and linked.role != "authority")
    return AlertReader(store, request.app.state.config, viewer.may_approve(alert_id), staff, past_us)


def named_alert(reader: AlertReader, name: str) -> AlertView:
    """An alert that the reader may not see gets the same answer as one that does not exist."""
    if (alert := reader.alert(name)) is None:
        raise HTTPException(404, Phrase("There is no such alert, or it has not been released."))
    return alert


def is_released(alert: AlertView) -> bool:
    """Whether the authorities are told of it."""
    return alert.latest.finding.for_authorities and alert.approval in ("", "approved")


def alerts_on_the_map(reader: AlertReader) -> list[AlertView]:
    """The open alerts that are meant for the authorities, unless they were rejected."""
    alerts = reader.alerts(open_only=True)
    return [
        alert for alert in alerts if alert.latest.finding.for_authorities and alert.approval != "rejected"
    ]
