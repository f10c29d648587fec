from tests.monitor.alerting.desk import Desk, recipient, smtp


def test_a_message_that_was_not_released_is_exported_only_on_request_and_apart(tmp_path, telluria, mailbox):
    def exported(name, *options):
        done = telluria("export", tmp_path, "alerts", "--out", tmp_path / name, *options)
        files = (tmp_path / name).rglob("*.xml")
        return sorted(path.relative_to(tmp_path / name).as_posix() for path in files), done.stderr

    analyst = recipient("Lin", "analyst", email="lin@example.org")
    with Desk(tmp_path, "approval = true", smtp(mailbox), analyst) as desk:
        approved, rejected = desk.start(), desk.start("advisory")
        files, notes = exported("waiting")
        assert files == [] and "not released: 2" in notes
        telluria("alerts", tmp_path, "approve", approved.identifier, "--by", "Lin")
        telluria("alerts", tmp_path, "reject", rejected.identifier, "--by", "Lin")
    assert exported("released")[0] == [f"{approved.identifier}.xml"]
    assert exported("all", "--unreleased")[0] == [
        f"{approved.identifier}.xml",
        f"unreleased/{rejected.identifier}.xml",
    ]


def test_an_export_ignores_no_option_and_says_why_it_is_empty(telluria, tmp_path):
    telluria("init", tmp_path, "--region=taiwan")
    assert "never run" in telluria("export", tmp_path, "cells", "--format=csv").stderr
    for arguments, cause in [
        (["indexes", "--window=0d"], "whole number of 0.01d"),
        (["events", "--start=2020", "--end=2010"], "--end must come after"),
        (["cells", "--at=2020"], "--at is not for cells"),
        (["states", "--window=1d"], "--window is not for states, which takes --station, --start, --end"),
        (["aftershocks", "--format=json", "--magnitude=5"], "are for csv"),
    ]:
        assert cause in telluria("export", tmp_path, *arguments, ok=False).stderr
