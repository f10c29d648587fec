"""The alerts page, the Atom feed, CAP documents and the bulletin."""

import hmac
from dataclasses import replace
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from telluria.alerts.cap import MEDIA_TYPE, atom_feed
from telluria.alerts.channels import as_html
from telluria.alerts.phrases import Language, one_line, say
from telluria.alerts.wording import compose, headline
from telluria.models.errors import InputError
from telluria.models.times import DAY_US
from telluria.monitor.config.alerts import revealed_token
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.jobs.alerts.bulletins import find_bulletin
from telluria.monitor.reports import listing, parcels
from telluria.monitor.store import alerts as records
from telluria.monitor.store.database import Store
from telluria.monitor.web.rendering import render

_FEED_US = 30 * DAY_US
_RECENT = 25


def _holder(config: Config, token: str, name: str, action: str) -> str:
    """Whose token this is. The shared one, and an analyst's own, may approve; any may acknowledge."""
    settings = config.alerts
    holders = [(settings.token, f"{one_line(name) or 'someone'} (shared token)", True)]
    holders += [(r.token, r.name, r.role == "analyst") for r in settings.recipients]
    refusal = "That token is not known. Nothing was changed."
    for secret, holder, analyst in holders:
        try:
            known = secret and revealed_token(secret)
        except InputError as error:  # one faulty token must not lock out the others
            refusal = f"That token is not known, and one in the config cannot be used: {error}."
            continue
        if known and hmac.compare_digest(known.encode(), token.strip().encode()):
            if action != "acknowledge" and not analyst:
                raise PermissionError("Only an analyst's token can approve or reject.")
            return holder
    raise PermissionError(refusal)


def router(config: Config) -> APIRouter:
    pages, issuer = APIRouter(), records.issuer_of(config)
    settings = config.alerts

    def show(
        request: Request, language: Language, alert: str = "", error: str = "", status: int = 200
    ) -> Response:
        with Store(config.directory) as store, store.snapshot():
            if alert and not (shown := listing.entries(store, "a.id = ?", alert)):
                raise HTTPException(404, "There is no such alert.")
            if not alert:
                shown = listing.entries(store, "closed = ''")
            return render(
                request,
                "alerts.html",
                status,
                language=language,
                error=error,
                single=bool(alert),
                shown=sorted(
                    shown,
                    key=lambda e: (not e.latest.finding.for_authorities, e.latest.finding.level != "high"),
                ),
                history=records.messages(store, "alert = ?", alert),
                past=listing.entries(
                    store, "closed != '' AND a.topic != 'notice'", limit=0 if alert else _RECENT
                ),
                trail=listing.trail(store, alert, -1 if alert else _RECENT),
                silences=listing.silences(store, actions.present_us(store)),
                words=partial(compose, language=language, zone=issuer.zone),
                say=partial(say, language),
                title=partial(headline, language=language),
                guarded=bool(settings.token or any(recipient.token for recipient in settings.recipients)),
                recipients=len(settings.recipients),
            )

    @pages.get("/alerts")
    def alerts(request: Request, language: Language = "en", alert: str = "") -> Response:
        return show(request, language, alert)

    @pages.post("/alerts")
    def act(
        request: Request,
        action: Annotated[str, Form(pattern="^(acknowledge|approve|reject) ")],
        token: Annotated[str, Form()] = "",
        name: Annotated[str, Form(max_length=100)] = "",
        language: Language = "en",
        alert: str = "",
    ) -> Response:
        verb, _, target = action.partition(" ")
        try:
            actor = _holder(config, token, name, verb)
            with Store(config.directory) as store:
                if verb == "acknowledge":
                    actions.acknowledge(store, target, actor)
                else:
                    actions.decide(store, target, verb == "approve", actor)
        except (PermissionError, InputError) as error:
            return show(
                request, language, alert, str(error), 403 if isinstance(error, PermissionError) else 409
            )
        return RedirectResponse(f"/alerts?{urlencode({'language': language, 'alert': alert})}", 303)

    @pages.get("/alerts/feed.atom")
    def feed(request: Request, language: Language = "en") -> Response:
        """The last 30 days, and whatever is older and still in force."""
        with Store(config.directory) as store, store.snapshot():
            now_us = store.clock_us
            where = f"{records.FOR_AUTHORITIES} AND (sent_us > ? OR {records.IN_FORCE})"
            found = records.messages(store, where, now_us - _FEED_US)
        here = replace(issuer, url=issuer.url or str(request.base_url).rstrip("/"))
        return Response(atom_feed(found, here, language, now_us), media_type="application/atom+xml")

    @pages.get("/alerts/cap/{identifier}.xml")
    def cap(identifier: str) -> Response:
        with Store(config.directory) as store:
            if document := records.cap_of(store, identifier):
                return Response(document, media_type=MEDIA_TYPE)
        raise HTTPException(404, "There is no such message.")

    @pages.get("/alerts/map/{identifier}.png")
    def area_map(identifier: str, language: Language = "en") -> Response:
        with Store(config.directory) as store:
            found = records.messages(store, "identifier = ?", identifier)
        if not (found and (picture := parcels.map_of(found[0], language))):
            raise HTTPException(404, "There is no such map.")
        return Response(picture, media_type="image/png", headers={"Cache-Control": "max-age=86400"})

    @pages.get("/bulletin")
    def bulletin(request: Request, language: Language = "en") -> Response:
        with Store(config.directory) as store:
            latest = find_bulletin(store)
        if latest is None:
            return show(
                request, language, error="There is no bulletin yet. The first follows the first forecast."
            )
        return HTMLResponse(
            as_html(
                replace(
                    parcels.bulletin_parcel(config, latest, language), link=f"/alerts?language={language}"
                )
            )
        )

    return pages
