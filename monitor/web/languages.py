"""The pages' languages, and which of them a reader wants."""

from functools import cache

from fastapi import Request, Response

from telluria.alerts.text import MESSAGES
from telluria.alerts.translation import ENGLISH, Translator, translatable

_COOKIE = "telluria-language"
_COOKIE_LASTS_S = 400 * 86_400  # the longest that browsers allow
# Translators: write the name of your own language here, in that language.
_OWN_NAME = translatable("English")


def _find(tag: str) -> str | None:
    traditional = tag.strip().lower().startswith(("zh-hant", "zh-hk", "zh-mo"))
    return MESSAGES.find("zh-TW" if traditional else tag)


@cache
def language_names() -> dict[str, str]:
    """Each language's name in that language, by tag."""
    return {tag: MESSAGES.translator(tag)(_OWN_NAME) for tag in MESSAGES.languages()}


def translator_of(request: Request) -> Translator:
    """The language in the address, or else the one last chosen, or else the browser's, or else English."""
    accepted = [part.partition(";")[0] for part in request.headers.get("accept-language", "").split(",")[:10]]
    wanted = [request.query_params.get("language"), request.cookies.get(_COOKIE), *accepted]
    return MESSAGES.translator(next(filter(None, map(_find, filter(None, wanted))), ENGLISH))


def remember_language(request: Request, reply: Response) -> None:
    """Keep the language that a page's address names, for the pages that follow."""
    if chosen := _find(request.query_params.get("language", "")):
        reply.set_cookie(_COOKIE, chosen, _COOKIE_LASTS_S, httponly=True)
