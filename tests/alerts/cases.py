"""Messages to test with, and the rules of CAP."""

import re
from dataclasses import replace
from datetime import datetime

import shapely
from lxml import etree

from telluria.alerts.areas import Area
from telluria.alerts.cap import CAP
from telluria.alerts.lifecycle import Changes
from telluria.alerts.messages import Chance, Finding, RemainingStay, ReportedProblem, TrackRecord, Vote
from telluria.alerts.places import Name
from telluria.models.geography import Box, Grid
from telluria.models.times import DAY_US, parse_time

GRID = Grid.covering(Box(21, 26, 119, 123), 0.1)
NOW = parse_time("2024-04-03T00:10:00.5")
HOSTILE = '<b>"A&B"</b>\r\nBcc: x@example.org ]]> {0} {{7*7}} $x^$ \x07=?utf-8?q?a=0Ab?='
FOLDED = '<b>"A&B"</b> Bcc: x@example.org ]]> {0} {{7*7}} $x^$ =?utf-8?q?a=0Ab?='
NS = {"": CAP}


def block(south, north, west, east, grid=GRID):
    return Area.of(grid, Box(south, north, west, east).contains(*grid.centres()))


def finding(kind="probability", **changes):
    area = block(23.5, 24.5, 121.2, 122.1)
    if kind == "health":
        problems = (ReportedProblem("HUAL", "no data for 3 hours"),)
        made = Finding(
            kind, "elevated", NOW + DAY_US, "station", place=Name("HUAL", "HUAL"), problems=problems
        )
    else:
        chance = Chance(0.3, 0.04, 5.0, NOW, 7 * DAY_US)
        made = Finding(
            kind, "elevated", NOW + 7 * DAY_US, area=area, place=Name("Hualien", "花蓮"), chance=chance
        )
    if kind == "advisory":
        stay = RemainingStay(9, 20 * DAY_US, 40 * DAY_US, 70 * DAY_US)
        made = replace(made, vote=Vote(("SHCH", "FENL"), 3, NOW - 5 * DAY_US, stay))
    return replace(made, **changes)


def life(found, *events, status="Test"):
    """An Alert, and then one message an hour for each of `events`."""
    changes = Changes(NOW)
    changes.start(found)
    for event in events:
        changes.now_us += DAY_US // 24
        changes.tell(*changes.alerts.values(), event, found)
    context = {
        "record": TrackRecord(NOW - 900 * DAY_US, 5.0, 12, 5, 40, 9, 1.3),
    }
    return [
        replace(m, status=status, scale="ML", smallest_magnitude=3.0, **context) for m in changes.messages
    ]


def check_cap(documents, shared, languages=None):
    """Each document passes the schema, and the set passes the rules that the schema cannot check."""
    schema = etree.XMLSchema(file=str(shared / "cap" / "CAP-v1.2.xsd"))
    roots = [etree.fromstring(document) for document in documents]
    triples = [
        tuple(root.findtext(tag, None, NS) for tag in ("sender", "identifier", "sent")) for root in roots
    ]
    assert len({identifier for _, identifier, _ in triples}) == len(roots)
    for root, (sender, identifier, sent) in zip(roots, triples, strict=True):
        schema.assertValid(root)
        assert not re.search(r"[\s,<&]", sender + identifier)
        assert not sent.endswith("+00:00")
        cited = [tuple(triple.split(",")) for triple in root.findtext("references", "", NS).split()]
        assert bool(cited) == (root.findtext("msgType", None, NS) != "Alert")
        for triple in cited:
            assert triple in triples and triple[1] != identifier
            assert datetime.fromisoformat(triple[2]) <= datetime.fromisoformat(sent)
        assert (root.findtext("scope", None, NS) == "Restricted") == bool(
            root.findtext("restriction", "", NS)
        )
        assert root.findtext("status", None, NS) != "Exercise" or "exercise" in root.findtext("note", "", NS)
        held = [info.findtext("language", None, NS) for info in root.findall("info", NS)]
        assert held == languages if languages else held
        for info in root.findall("info", NS):
            assert datetime.fromisoformat(info.findtext("expires", None, NS)) > datetime.fromisoformat(sent)
            if info.findtext("certainty", None, NS) == "Likely":
                values = {p[0].text: p[1].text for p in info.findall("parameter", NS)}
                assert float(values["telluria:probability"]) >= 0.5
            for polygon in info.findall("area/polygon", NS):
                points = [tuple(map(float, pair.split(","))) for pair in polygon.text.split(" ")]
                assert len(points) >= 4 and points[0] == points[-1]
                assert all(abs(latitude) <= 90 and abs(longitude) <= 180 for latitude, longitude in points)
                assert shapely.Polygon(points).is_valid
    return roots
