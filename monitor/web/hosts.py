"""Under which names the pages answer, and whether they are reached from beyond this machine."""

from ipaddress import ip_address

from fastapi import Request

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.config.web import Audience, host_name

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


def _name(text: str) -> str:
    try:
        return host_name(text)
    except InputError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _configured_names(config: Config) -> set[str]:
    listed = (config.web.host, *config.web.hosts, *filter(None, [config.alerts.url]))
    return set(map(_name, listed))


def is_our_host(request: Request) -> bool:
    """Whether the `Host` header is loopback, the address that was connected to, or a name in the config.

    Another site could otherwise point its name at this machine, and read the pages through a browser.
    """
    name, (own_address, _) = _name(request.headers.get("host", "")), request.scope.get("server") or ("", 0)
    return bool(name) and (
        _is_loopback(name) or name in {own_address, *_configured_names(request.app.state.config)}
    )


def is_encrypted(request: Request) -> bool:
    """Whether the browser reached the pages over HTTPS, as far as the proxy or `alerts.url` tells."""
    url = request.app.state.config.alerts.url or ""
    by_url = url.lower().startswith("https:") and _name(url) == _name(request.headers.get("host", ""))
    return by_url or "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


def is_shared(config: Config) -> bool:
    """Whether the config says that other machines reach the pages."""
    return not all(map(_is_loopback, _configured_names(config)))


def visitors_see(config: Config, request: Request) -> Audience:
    """What is shown without a sign-in, unless the config says so.

    A proxy that adds no header makes its visitors seem to be on this machine. But every browser sends
    `Connection: keep-alive`, and a proxy does not pass that header on. Prometheus sends none.
    """
    if config.web.visitors_see:
        return config.web.visitors_see
    if is_shared(config) or any(header in request.headers for header in _PROXY_HEADERS):
        return "nothing"
    direct = request.headers.get("connection", "").lower() == "keep-alive"
    return "internal" if direct or request.scope["path"] == "/metrics" else "public"
