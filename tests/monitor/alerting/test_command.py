import csv
import json

import pytest

from telluria.alerts.places import Name
from telluria.models.errors import InputError
from telluria.monitor.config.file import load_config
from telluria.monitor.delivery.checks import checks
from tests.alerts.cases import check_cap
from tests.monitor.alerting.desk import Desk, recipient, smtp, write_config


def test_a_shift_on_the_command_line(tmp_path, telluria, office, mailbox, shared):
    people = recipient("office", "authority", office), recipient("Lin", "analyst", email="lin@example.org")
    with Desk(tmp_path, "approval = true", smtp(mailbox), *people) as desk:
        raised = desk.start(place=Name('East, "coast"', "東部"))
        telluria("alerts", tmp_path, "approve", raised.identifier, "--by", "Lin")
        telluria("alerts", tmp_path, "ack", raised.alert, "--by", "=1+1")
        (row,) = csv.DictReader(telluria("alerts", tmp_path).stdout.splitlines())
        assert (row["approval"], row["acknowledged_by"]) == ("approved", "'=1+1")
        assert row["headline"].endswith('East, "coast"')
        assert "東部" in telluria("alerts", tmp_path, "show", raised.alert, "--language", "zh-TW").stdout
        assert "no alert" in telluria("alerts", tmp_path, "ack", "nothing", ok=False).stderr

        silence = ("alerts", tmp_path, "silence", "--json")
        assert (
            "there are: office, Lin" in telluria(*silence, "--for", "6h", "--recipient", "x", ok=False).stderr
        )
        (held,) = json.loads(telluria(*silence, "--for", "6h", "--recipient", "office").stdout)["silences"]
        desk.turn()
        assert office.identifiers() == []
        assert json.loads(telluria(*silence, "--lift", held["number"]).stdout) == {"silences": []}
        desk.turn()
        assert office.identifiers() == [raised.identifier]

    mailbox.down()
    tried = telluria("alerts", tmp_path, "test", ok=False).stdout.splitlines()
    assert [line.split()[0] for line in tried] == ["ok", "FAIL"] and office.documents()[-1][
        "status"
    ] == "Test"
    trail = json.loads(telluria("alerts", tmp_path, "audit", raised.alert, "--json").stdout)["audit"]
    assert [row["action"] for row in trail] == [
        "raised",
        "approved",
        "acknowledged",
        "delivered",
        "delivered",
    ]
    telluria("export", tmp_path, "alerts", "--out", tmp_path / "cap")
    assert len(check_cap([path.read_bytes() for path in (tmp_path / "cap").iterdir()], shared)) == 1


def test_check_tries_recipients_and_sends_nothing(tmp_path, office, mailbox):
    write_config(
        tmp_path,
        smtp(mailbox),
        '[[alerts.areas]]\nname = "Elsewhere"\nbox = [1, 2, 3, 4]',
        recipient("hook", "authority", office),
        recipient("mail", "authority", email="office@example.org", token="short"),
        recipient("gone", "authority", email="nobody@example.org"),
        recipient("unset", "operator", apprise="${TELLURIA_NO_SUCH_VARIABLE}"),
    )
    failed = [check.subject for check in checks(load_config(tmp_path)) if not check.ok]
    assert failed == ["recipient gone", "recipient unset", "token of mail", "area Elsewhere"]
    assert not office.received and not mailbox.received


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("actual = true", "needs a sender"),
        ("approval = true", "nobody would be asked"),
        ('sender = "a b"', "no space"),
        ('time_zone = "Taipei"', "not a time zone"),
        ('url = "javascript:alert(1)"', "web address"),
        ('[[alerts.areas]]\nname = "A"\npolygon = [[121, 24], [122, 24], [122, 25]]', "polygon"),
        (recipient("a", "authority"), "one of email, webhook and apprise"),
        (recipient("a", "authority", email="a@example.org"), "alerts.smtp"),
        (recipient("a", "authority", email="a@example.org, b@example.org"), "one plain address"),
        (recipient("a", "authority", webhook="http://127.0.0.1/hush"), "needs a secret"),
        (recipient("a", "authority", apprise="hush", kinds=["health"]), "do not go to an authority"),
        (recipient("a", "authority", apprise="hush", areas=["Eats"]), "'Eats'"),
        (recipient("a", "operator", apprise="hush") * 2, "two recipients"),
    ],
)
def test_a_config_that_would_lose_alerts_is_refused(tmp_path, text, cause):
    write_config(tmp_path, text)
    with pytest.raises(InputError, match=cause) as refusal:
        load_config(tmp_path)
    assert "hush" not in str(refusal.value)
