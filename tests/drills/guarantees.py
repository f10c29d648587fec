"""The guarantees, judged from what the agency lists and what the recipients have received."""

from telluria.models.geography import distance_km
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_views import Visibility, visible_messages
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.store.job_runs import failures


class Broken(AssertionError):
    """A guarantee does not hold."""


def require(holds, guarantee, detail):
    if not holds:
        raise Broken(f"{guarantee}: {detail}")


def same(shock, quake, within):
    return abs(shock.time_us - quake.time_us) < SECOND_US and abs(shock.magnitude - quake.magnitude) < within


def readers(drill, also_of_approved=False):
    """The recipients who should know all that the monitor does, with the messages that they have."""
    phones = {
        recipient.name: drill.monitor.phones[recipient.name]
        for recipient in drill.monitor.config.alerts.recipients
    }
    return {
        name: [message for message in phone.messages if message.finding.cause]
        for name, phone in phones.items()
        if not phone.down_us
        and not drill.agency.down_us
        and (name == "analyst" or also_of_approved or not drill.approval)
    }


def never_silent(drill):
    """Each large, shallow shock of the last two days has reached those who were there to be told."""
    south, north, west, east = drill.scene.box
    for quake in drill.recent(6.0):
        fresh = drill.now_us - quake.time_us < 2 * DAY_US
        if (
            fresh
            and quake.depth_km <= 70
            and south < quake.latitude < north
            and west < quake.longitude < east
        ):
            for name, messages in readers(drill).items():
                told = any(
                    same(shock, quake, 0.55) for message in messages for shock in message.finding.cause.told
                )
                require(told, "never silent", f"{name} has not heard of {quake}")


def in_force_means_true(drill):
    for name, messages in readers(drill, also_of_approved=True).items():
        latest = {message.alert: message for message in messages}
        merged = {alert for message in messages for alert in message.absorbed}
        for message in latest.values():
            current = drill.now_us < message.finding.until_us and message.sent_us <= drill.now_us
            if current and message.type != "Cancel" and message.alert not in merged:
                shock = message.finding.cause.subject.shock
                listed = any(same(shock, quake, 0.25) for quake in drill.agency.listed.values())
                require(
                    listed, "in force means true", f"{name} still holds {message.identifier}, about {shock}"
                )


def the_catalogue_is_the_agencys(drill):
    if not drill.agency.down_us:
        since_us, now_us = drill.now_us - 5 * DAY_US, drill.now_us
        held = earthquakes(drill.monitor.store, now_us, since_us + 1, least_magnitude=5.0)
        listed = sorted(quake.magnitude for quake in drill.recent())
        require(sorted(held.magnitude) == listed, "in force means true", f"{held.magnitude} is not {listed}")


def missing_is_not_quiet(drill):
    since_us = drill.agency.down_us
    for message in records.messages(drill.monitor.store) if since_us else ():
        all_clear = message.event == "ended" and message.finding.cause and message.sent_us > since_us + DAY_US
        require(
            not all_clear, "missing is not quiet", f"{message.identifier} ends an alert with no catalogue"
        )


def healthy_means_working(drill):
    monitor, problems = drill.monitor, drill.monitor.problems
    require(not failures(monitor.store), "healthy means working", failures(monitor.store))
    if drill.agency.down_us and drill.now_us - drill.agency.down_us > 2 * MINUTE_US:
        require(any(key.startswith("link:") for key in problems), "healthy means working", "an outage")
    require(("clock" in problems) == bool(monitor.error_us), "healthy means working", "the clock")
    require(("config" in problems) == drill.bad_edit, "healthy means working", "the config")
    newest = latest_entry(monitor.store)
    fresh = newest and 0 <= drill.now_us - newest.time_us <= DAY_US + HOUR_US
    require(fresh, "healthy means working", f"the latest forecast is {newest}")
    unheard = [
        m.identifier
        for m in readers(drill).get("analyst", ())[-1:]
        if m.type != "Cancel" and m.finding.until_us > drill.now_us
    ]
    for recipient in () if drill.approval else monitor.config.alerts.recipients:
        heard = {message.identifier for message in monitor.phones[recipient.name].messages}
        if not heard.issuperset(unheard) and records.messages(monitor.store)[-1].identifier in unheard:
            require(
                f"delivery:{recipient.name}" in problems, "healthy means working", f"{recipient.name} waits"
            )


def unreleased_is_unseen(drill):
    if not drill.approval:
        return
    phones = drill.monitor.phones
    public = visible_messages(drill.monitor.store, Visibility(), topic="probability")
    public += [m for name, phone in phones.items() if name != "analyst" for m in phone.messages]
    for message in (message for message in public if message.identifier not in drill.record):
        cause = drill.approved.get(message.alert)
        require(cause, "unreleased is unseen", f"{message.identifier} was never approved")
        for named in message.finding.cause.news:
            shock = named.shock
            near_km = min(
                distance_km(shock.latitude, shock.longitude, s.latitude, s.longitude) for s in cause.told
            )
            covered = near_km < 100 or cause.zone.contains(shock.latitude, shock.longitude)
            require(
                covered, "unreleased is unseen", f"{shock} went out under the approval of {cause.main.shock}"
            )


def a_record(drill):
    """No message changes or disappears, and no identifier names two contents."""
    issued = {message.identifier: message for message in records.messages(drill.monitor.store)}
    require(drill.record.items() <= issued.items(), "a record", "an issued message has changed")
    drill.record = issued
    contents = {}
    for phone in drill.monitor.phones.values():
        for notification, message in phone.received:
            one = (
                not message
                or contents.setdefault(notification.identifier, notification.cap) == notification.cap
            )
            require(one, "a record", f"{notification.identifier} names two contents")


def check(drill):
    for guarantee in (
        healthy_means_working,
        the_catalogue_is_the_agencys,
        never_silent,
        in_force_means_true,
        missing_is_not_quiet,
        unreleased_is_unseen,
        a_record,
    ):
        guarantee(drill)
