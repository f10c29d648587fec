"""`telluria alerts`."""

import getpass
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.times import format_second, parse_duration
from telluria.monitor.cli.options import Directory, Json, new_app
from telluria.monitor.reports.output import print_json, write_csv

if TYPE_CHECKING:
    from telluria.monitor.config.file import Config
    from telluria.monitor.reports.alert_reader import AlertReader
    from telluria.monitor.store.alert_views import AlertView
    from telluria.monitor.store.database import Store

app = new_app()

AlertName = Annotated[str, typer.Argument(metavar="ID", help="An alert's identifier, or a message's.")]
By = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who, for the audit trail. Default: your login.")
]
Reason = Annotated[str, typer.Option(help="Why, for the audit trail.")]
Language = Annotated[str, typer.Option(help="en, zh-TW, or another that has a translation.")]

_COLUMNS = (
    "id", "state", "kind", "level", "status", "updated", "until", "approval", "acknowledged_by",
    "undelivered", "headline",
)  # fmt: skip


@app.callback(invoke_without_command=True)
def alerts(context: typer.Context, directory: Directory) -> None:
    """Look after a monitor's alerts; with no command, list them. It may be running meanwhile."""
    context.obj = directory
    if context.invoked_subcommand is None:
        list_alerts(context)


@contextmanager
def _monitor(context: typer.Context) -> Iterator[tuple["Store", "Config"]]:
    from telluria.monitor.config.file import load_config
    from telluria.monitor.store.database import Store

    config = load_config(context.obj)
    with Store(config.directory) as store:
        yield store, config


def _table(key: str, columns: Sequence[str], rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({key: rows})
    else:
        write_csv(columns, [{name: [row[name] for row in rows] for name in columns}])


def _reader(store: "Store", config: "Config") -> "AlertReader":
    """Whoever can run these commands can approve, and so sees everything."""
    from telluria.monitor.reports.alert_reader import AlertReader

    return AlertReader(store, config, unreleased=True, staff=True)


def _row(reader: "AlertReader", alert: "AlertView") -> dict[str, Any]:
    finding = alert.latest.finding
    values = (
        alert.id, alert.state, finding.kind, finding.level, alert.latest.status,
        format_second(alert.latest.sent_us), format_second(finding.until_us), alert.approval,
        alert.acknowledged_by or "", sum(row.state == "waiting" for row in reader.deliveries(alert)),
        reader.text(alert.latest, "en").headline,
    )  # fmt: skip
    return dict(zip(_COLUMNS, values, strict=True))


@app.command("list")
def list_alerts(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Include those that are over.")] = False,
    as_json: Json = False,
) -> None:
    """List the open alerts."""
    with _monitor(context) as (store, config), store.snapshot():
        reader = _reader(store, config)
        rows = [_row(reader, alert) for alert in reader.alerts(open_only=not everything)]
    _table("alerts", _COLUMNS, rows, as_json)


@app.command()
def show(context: typer.Context, alert: AlertName, language: Language = "en") -> None:
    """Print an alert's latest message as its recipients read it, or an earlier message by its identifier."""
    from telluria.monitor.config.alerts import known_language

    with _monitor(context) as (store, config):
        reader, language = _reader(store, config), known_language(language)
        if (found := reader.alert(alert)) is None:
            raise InputError(f"there is no alert {alert!r}")
        message = reader.message(alert.strip())
        text = reader.text(message, language) if message else reader.current_text(found, language)
    print(text.headline, "", *text.lines(), text.instruction, sep="\n")


@app.command()
def ack(context: typer.Context, alert: AlertName, by: By = None) -> None:
    """Acknowledge an alert, so that it is not escalated."""
    from telluria.monitor.jobs.alerts.actions import acknowledge

    with _monitor(context) as (store, _):
        acknowledge(store, alert, by or getpass.getuser())
    note("Acknowledged.")


@app.command()
def approve(context: typer.Context, alert: AlertName, by: By = None, reason: Reason = "") -> None:
    """Release an alert to the authorities."""
    from telluria.monitor.jobs.alerts.actions import decide

    with _monitor(context) as (store, _):
        decide(store, alert, True, by or getpass.getuser(), reason)
    note("Approved. The monitor sends it while it runs.")


@app.command()
def reject(context: typer.Context, alert: AlertName, by: By = None, reason: Reason = "") -> None:
    """Keep an alert from the authorities. If it gets worse, the analysts are asked again."""
    from telluria.monitor.jobs.alerts.actions import decide

    with _monitor(context) as (store, _):
        decide(store, alert, False, by or getpass.getuser(), reason)
    note("Rejected.")


@app.command()
def silence(
    context: typer.Context,
    span: Annotated[str | None, typer.Option("--for", metavar="DURATION", help="How long, like 6h.")] = None,
    kind: Annotated[str, typer.Option(help="advisory, probability or health.")] = "",
    alert: Annotated[str, typer.Option(metavar="ID", help="One alert.")] = "",
    station: Annotated[str, typer.Option(help="Health alerts and notices about this station.")] = "",
    area: Annotated[str, typer.Option(help="One of the config's areas.")] = "",
    recipient: Annotated[str, typer.Option(help="One of the config's recipients.")] = "",
    lift: Annotated[
        int | None, typer.Option(metavar="NUMBER", min=1, max=10**9, help="End a silence.")
    ] = None,
    by: By = None,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Hold back messages for a time, and list the silences. What is still in force is sent afterwards."""
    from telluria.alerts.routing import Silence
    from telluria.monitor.jobs.alerts import actions

    wanted = Silence(kind, alert, station, area, recipient)
    if span is None and wanted != Silence():
        raise InputError("say how long, like --for 6h")
    with _monitor(context) as (store, config):
        if lift is not None:
            actions.lift_silence(store, lift, by or getpass.getuser())
        if span is not None:
            actions.add_silence(store, config, wanted, parse_duration(span), reason, by or getpass.getuser())
        found = _reader(store, config).silences()
    _table("silences", ("number", "until", *vars(wanted), "reason"), found, as_json)


@app.command()
def audit(
    context: typer.Context,
    alert: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this alert.")] = None,
    as_json: Json = False,
) -> None:
    """Print the audit trail: every change, decision and delivery."""
    from telluria.monitor.store.alerts import handling_of

    with _monitor(context) as (store, config):
        rows = _reader(store, config).trail(alert and handling_of(store, alert).id)
    columns = ("alert", "actor", "action", "detail")
    found = [{"time": format_second(row["time_us"])} | {name: row[name] for name in columns} for row in rows]
    _table("audit", ("time", *columns), found, as_json)


@app.command()
def test(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[RECIPIENT]...", help="Default: all.")] = None,
) -> None:
    """Send a message marked as a test, now, and say what happened."""
    from telluria.monitor.delivery.checks import send_trials

    with _monitor(context) as (store, config):
        results = send_trials(store, config, names or (), getpass.getuser())
    for result in results:
        print(f"{'ok  ' if result.ok else 'FAIL'}  {result.subject}: {result.text}")
    if failed := sum(not result.ok for result in results):
        raise InputError(f"{failed} of {len(results)} recipients could not be reached")


@app.command()
def bulletin(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the HTML page goes.")],
    language: Language = "en",
) -> None:
    """Write the latest weekly bulletin, with its maps inside."""
    from telluria.alerts.channels import as_html
    from telluria.monitor.config.alerts import known_language
    from telluria.monitor.reports.notifications import bulletin_notification
    from telluria.monitor.store.alerts import find_bulletin

    with _monitor(context) as (store, config):
        if (latest := find_bulletin(store)) is None:
            raise InputError("there is no bulletin yet; the first follows the first forecast")
        out.write_text(
            as_html(bulletin_notification(config, latest, known_language(language))), encoding="utf-8"
        )
