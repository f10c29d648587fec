"""Trying the recipients: without sending for `check`, and with a test message for `alerts test`."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pydantic import SecretStr

from telluria.alerts.areas import Area
from telluria.alerts.channels import DeliveryError
from telluria.alerts.places import districts_in
from telluria.alerts.translation import one_line
from telluria.models.errors import InputError
from telluria.monitor.checks import Check
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.alerts import Recipient, revealed_token
from telluria.monitor.config.file import Config
from telluria.monitor.delivery.courier import beat
from telluria.monitor.jobs.alerts.actions import present_us
from telluria.monitor.reports.notifications import channel_of, trial_notification
from telluria.monitor.store.alert_audit import audit
from telluria.monitor.store.database import Store


def _attempt(subject: str, work: Callable[[], str]) -> Check:
    try:
        return Check(one_line(subject), True, work())
    except (DeliveryError, InputError) as error:
        return Check(one_line(subject), False, str(error))


def _each(recipients: Sequence[Recipient], work: Callable[[Recipient], str]) -> list[Check]:
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(lambda r: _attempt(f"recipient {r.name}", partial(work, r)), recipients))


def _token(token: SecretStr) -> str:
    revealed_token(token)
    return "it is set, and long enough"


def checks(config: Config) -> Iterator[Check]:
    """Try the recipients, the heartbeat, the tokens and the areas, without sending a message."""
    settings = config.alerts
    yield from _each(settings.recipients, lambda recipient: channel_of(config, recipient).probe())
    if settings.heartbeat:
        yield _attempt("heartbeat", partial(beat, config))
    for owner, token in [
        ("the alerts page", settings.token),
        *((r.name, r.token) for r in settings.recipients),
    ]:
        if token:
            yield _attempt(f"token of {owner}", partial(_token, token))
    reached = districts_in(Area.whole(config.region.grid), settings.districts)
    for district in settings.districts:
        if district not in reached:
            subject = one_line(f"area {district.name.en}")
            yield Check(subject, False, "it lies outside the region, so no alert can reach it")


def send_trials(store: Store, config: Config, names: Sequence[str], actor: str) -> list[Check]:
    """Send a test message to the named recipients, or to all."""
    known = {recipient.name: recipient for recipient in config.alerts.recipients}
    if not known:
        raise InputError("the config has no [[alerts.recipients]]")
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there is no recipient {unknown[0]!r}; there are: {', '.join(known)}")
    now_us = wall_clock_us()

    def send(recipient: Recipient) -> str:
        channel_of(config, recipient).send(trial_notification(config, recipient.language, now_us), now_us)
        return "sent"

    results = _each([known[name] for name in names or known], send)
    with store.transaction():
        for result in results:
            audit(store, present_us(store), "", "tested", f"{result.subject}: {result.text}", actor)
    return results
