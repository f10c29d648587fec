"""The test of magnitude dependence, in words."""

from telluria.models.phrase import Phrase
from telluria.models.studies import Report
from telluria.monitor.jobs.studies.summaries.tables import Summary, p_text, pick, table


def _finding(report: Report, lowest: float) -> str:
    clear = report["independent_from"]
    if report["verdict"] == "independent":
        return Phrase(
            "Magnitudes show no dependence on their triggers' from {level:g} up, as ETAS assumes.",
            level=clear,
        )
    if report["verdict"] == "dependent":
        return Phrase(
            "Magnitudes depend on their triggers' at the highest threshold that can be tested, against what "
            "ETAS assumes. Missed events, or a completeness that varies in time or place, may be the cause."
        )
    if clear is None:
        level = report["independent_in_complete_times_from"]
        gone = Phrase("from {level:g} up once the time just after large shocks is left out", level=level)
    else:
        gone = Phrase("from {level:g} up", level=clear)
    return Phrase(
        "Magnitudes seem to depend on their triggers' at low thresholds, but not {gone}. Missed aftershocks "
        "do that, so a completeness threshold of {lowest:g} is probably too low after large shocks. A weak "
        "true dependence would look the same.",
        gone=gone,
        lowest=lowest,
    )


def summarize(report: Report) -> Summary:
    """The verdict, the test at each threshold and in each period, and the completeness."""
    lowest, periods = report["thresholds"][0]["threshold"], report["periods"]
    finding, told = _finding(report, lowest), Phrase("the catalogue is too short to test in parts.")
    if periods:
        told = Phrase(
            "at {lowest:g} and above, independence is rejected at 5% in {rejected} of {count} periods.",
            lowest=lowest,
            rejected=sum(period["p_value"] < 0.05 for period in periods),
            count=len(periods),
        )
    results = (
        [f"{row['threshold']:g}", row["events"]]
        + [
            cell
            for one in (row["all"], row["complete"])
            for cell in (one and round(one["triggered"]), one and f"{one['correlation']:+.3f}", p_text(one))
        ]
        for row in report["thresholds"]
    )
    complete = report["completeness"]
    decay = (
        [f"{row['from_days']:.2g} to {row['to_days']:.3g}", *pick(row, "events mc assumed_mc")]
        for row in complete["after_largest_shock"]
    )
    shock = complete["largest_shock"]
    return Summary(
        finding,
        told,
        [
            table(
                Phrase("The test"),
                Phrase(
                    "threshold | events | triggered | correlation | p | in complete times | correlation | p"
                ),
                results,
            ),
            table(
                Phrase("By period"),
                Phrase("from | to | correlation | p"),
                (
                    [one["start"][:10], one["end"][:10], f"{one['correlation']:+.3f}", p_text(one)]
                    for one in periods
                ),
            ),
            table(
                Phrase(
                    "Completeness: {mc:g} overall, and after the {magnitude:.1f} of {day}",
                    mc=complete["mc"],
                    magnitude=shock["magnitude"],
                    day=shock["time"][:10],
                ),
                Phrase("days | events | measured Mc | assumed Mc"),
                decay,
            ),
        ],
    )
