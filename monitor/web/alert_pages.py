"""The alerts page, acting on an alert, and the bulletin."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.reports.alert_reader import AlertReader
from telluria.monitor.store.alert_views import AlertView
from telluria.monitor.store.database import Store
from telluria.monitor.web.access import require, viewer_of
from telluria.monitor.web.alert_access import (
    alert_id_of,
    alerts_on_the_map,
    is_released,
    named_alert,
    reader_for,
)
from telluria.monitor.web.rendering import address, changed_address, reading, render, words_of
from telluria.monitor.web.sign_in import own_form

router = APIRouter()
links_router = APIRouter()  # needs no sign-in before a link's key has been looked at

_EARLIER = 25
_LINK_OUTLIVES_US = 7 * DAY_US  # after its alert is over

Action = Annotated[str, Form(pattern="^(acknowledge|approve|reject) ", max_length=200)]


def _open_link(request: Request, alert_id: str, key: str) -> None:
    """Keep a message's link in the session, so that its key can leave the address bar."""
    if (person := request.app.state.holders.of_link(alert_id, key)) is None:
        return
    with reading(request) as (store, config):
        alert = AlertReader(store, config, unreleased=True, staff=True).alert(alert_id)
        if alert and (alert.state == "open" or store.clock_us - alert.latest.sent_us < _LINK_OUTLIVES_US):
            session = request.state.session
            links = session.values.get("links", {}) | {alert_id: person.session_proof}
            (session.update if session.values else session.start)(links=links)


def _card(request: Request, reader: AlertReader, alert: AlertView) -> dict[str, Any]:
    """An alert's words, and what the viewer can do about it."""
    viewer, verbs = viewer_of(request), []
    if viewer.actor(alert.id):  # whoever may acknowledge it is told whether someone has
        known = replace(reader, staff=True).alert(alert.id)
        alert = replace(alert, acknowledged_by=known.acknowledged_by if known else None)
        if alert.approval in ("awaited", "rejected"):
            verbs = ["approve", "reject"] if alert.approval == "awaited" else ["approve"]
        if alert.approval != "awaited" and not alert.acknowledged_by:
            verbs.append("acknowledge")
    return {
        "alert": alert,
        "text": reader.current_text(alert, words_of(request).language),
        "verbs": verbs if alert.state == "open" else [],
        "deliveries": reader.deliveries(alert) if viewer.internal else [],
    }


def _urgency(alert: AlertView) -> tuple[bool, bool, bool]:
    finding = alert.latest.finding
    return alert.approval != "awaited", not finding.for_authorities, finding.level != "high"


@links_router.get("/alerts")
def page(request: Request, alert: str = "", key: str = "") -> Response:
    """The open alerts, or one alert by its own identifier or that of one of its messages."""
    if key:
        _open_link(request, alert_id_of(alert), key)
        return RedirectResponse(changed_address(request), 303)
    require("public")(request)
    language, internal = words_of(request).language, viewer_of(request).internal
    with reading(request) as (store, _):
        reader = reader_for(request, store, alert)
        if alert:
            shown = [named_alert(reader, alert)]
            history = [(message, "") for message in reader.history(shown[0].id)[::-1]]
        else:
            shown = sorted(reader.alerts(open_only=True), key=_urgency)
            history = [(earlier.latest, earlier.state) for earlier in reader.earlier(_EARLIER)]
        context = {
            "single": bool(alert),
            "cards": [_card(request, reader, one) for one in shown],
            "history": [(one, state, reader.text(one, language).headline) for one, state in history],
            "trail": reader.trail(alert_id_of(alert) or None, 200 if alert else _EARLIER) if internal else [],
            "silences": reader.silences() if internal and not alert else [],
        }
    return render(request, "alerts.html", **context)


@router.post("/alerts", dependencies=[Depends(own_form)])
def act(request: Request, action: Action, alert: str = "") -> Response:
    """Acknowledge, approve or reject, in the name of whoever is signed in or came by their link."""
    verb, _, name = action.partition(" ")
    viewer, alert_id = viewer_of(request), alert_id_of(name)
    if (actor := viewer.actor(alert_id)) is None:
        raise HTTPException(403, Phrase("Nothing was changed. Sign in first."))
    if verb != "acknowledge" and not viewer.may_approve(alert_id):
        raise HTTPException(403, Phrase("Nothing was changed. Only an analyst can approve or reject."))
    with Store(request.app.state.config.directory) as store:
        named_alert(reader_for(request, store, name), name)
        try:
            if verb == "acknowledge":
                actions.acknowledge(store, alert_id, actor.name)
            else:
                actions.decide(store, alert_id, verb == "approve", actor.name)
        except InputError:
            raise HTTPException(
                409, Phrase("Nothing was changed. The alert is over, or is decided already.")
            ) from None
    return RedirectResponse(address("/alerts", alert=alert), 303)


def headlines(reader: AlertReader, language: str) -> list[dict[str, Any]]:
    """The alerts on the map, each in one line."""
    return [
        {
            "id": alert.id,
            "headline": reader.text(alert.latest, language, first=True).headline,
            "until_us": alert.latest.finding.until_us,
            "released": is_released(alert),
            "advisory": alert.latest.finding.kind == "advisory",
        }
        for alert in sorted(alerts_on_the_map(reader), key=_urgency)
    ]


@router.get("/bulletin")
def bulletin(request: Request) -> Response:
    """The latest bulletin, under the alerts that are in force now. It is the same for every viewer."""
    language = words_of(request).language
    with reading(request) as (store, config):
        reader = AlertReader(store, config)
        latest = reader.bulletin()
        text, in_force = latest and reader.bulletin_text(latest, language), headlines(reader, language)
    return render(request, "bulletin.html", bulletin=latest, text=text, in_force=in_force)
