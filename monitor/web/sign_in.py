"""Signing in and out."""

import logging
import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from telluria.alerts.translation import one_line
from telluria.models.phrase import Phrase
from telluria.monitor.config.people import SHARED
from telluria.monitor.web.access import bearer_of
from telluria.monitor.web.rendering import render
from telluria.monitor.web.tokens import LONG_TOKEN, is_same

router = APIRouter()
log = logging.getLogger("telluria")

Text = Annotated[str, Form(max_length=2000)]


def own_form(request: Request, csrf: Text = "") -> None:
    """Refuse a form that another site made a browser send. A program needs only its token."""
    if not (is_same(request.state.session.csrf_token(), csrf) or bearer_of(request)):
        raise HTTPException(
            403, Phrase("Nothing was changed: the form was out of date, or the browser keeps no cookies.")
        )


def _on_this_site(address: str) -> str:
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"


def sign_in_form(request: Request, status: int, then: str, error: str = "") -> Response:
    """The form. After a sign-in, the browser goes on to the address `then`."""
    shared = any(person.name == SHARED for person in request.app.state.holders.people)
    reply = render(request, "sign_in.html", status, then=_on_this_site(then), error=error, shared=shared)
    if status == 401:
        reply.headers["WWW-Authenticate"] = "Bearer"
    return reply


@router.get("/sign-in")
def sign_in_page(request: Request, then: str = "/") -> Response:
    """Ask for a token."""
    return sign_in_form(request, 200, then)


@router.post("/sign-in", dependencies=[Depends(own_form)])
def sign_in(request: Request, token: Text = "", name: Text = "", then: Text = "/") -> Response:
    """Start a session for whoever holds the token."""
    holders = request.app.state.holders
    if person := holders.of_token(token):
        request.state.session.start(proof=person.session_proof, name=one_line(name)[:100])
        return RedirectResponse(_on_this_site(then), 303)
    if holders.refuses_short_tokens() and len(token.strip()) < LONG_TOKEN:
        error = Phrase(
            "Too many wrong tokens were tried. Try again in ten minutes, or ask the operator for a token of"
            " {count} characters or more, which always works.",
            count=LONG_TOKEN,
        )
        return sign_in_form(request, 429, then, error)
    log.warning("a sign-in from %s was refused", request.client.host if request.client else "somewhere")
    return sign_in_form(request, 401, then, Phrase("That token is not known."))


@router.post("/sign-out", dependencies=[Depends(own_form)])
def sign_out(request: Request) -> Response:
    """End the session, and forget the links that were opened in it."""
    request.state.session.end()
    return RedirectResponse("/", 303)
