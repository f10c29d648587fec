"""GEMSTIP-style alarms, in words."""

from telluria.models.phrase import Phrase
from telluria.models.studies import Report
from telluria.monitor.jobs.studies.summaries.tables import Summary, p_text, pick, table


def _finding(report: Report) -> str:
    stations, about = report["stations"], {"day": report["day"][:10], "least": report["least_magnitude"]}
    alarmed = [one["station"] for one in stations if one["status"] == "alarm"]
    if not (judged := len(alarmed) + sum(one["status"] == "no alarm" for one in stations)):
        return Phrase("For {day} and magnitude {least:g} or more, no station can be judged.", **about)
    return Phrase(
        "For {day} and magnitude {least:g} or more, {judged} of {count} stations can be judged; in alarm: "
        "{alarmed}. The map is a vote among models, not a probability.",
        judged=judged,
        count=len(stations),
        alarmed=", ".join(alarmed) or Phrase("none"),
        **about,
    )


def _track_record(test: Report | None) -> str:
    if not test:
        return Phrase("no target has yet fallen in a test period within reach of a model.")
    return Phrase(
        "{verdict} out of sample. Over {targets} targets the joint map's area skill is {area_skill:.2f}, "
        "where guessing gives 0.50 (p {p}); votes of a half or more caught {hit_rate:.0%} of them in "
        "{alarmed_share:.0%} of the time.",
        verdict=Phrase("skill") if test["p_value"] < 0.05 else Phrase("no skill"),
        p=p_text(test),
        **{name: test[name] for name in ("targets", "area_skill", "hit_rate", "alarmed_share")},
    )


def summarize(report: Report) -> Summary:
    """Today's alarms, their record out of sample, and each station's best model."""
    stations = report["stations"]
    settings = "radius_km spread indexes anomalous_days observed_days lead_days score"
    rows = (
        [
            one["station"],
            one["status"],
            *pick(next(iter(one["models"]), None), settings),
            *pick(one["test"], "targets score"),
            p_text(one["test"]),
        ]
        for one in stations
    )
    title = Phrase("Each station's best model (score: hit rate less alarmed share)")
    heading = Phrase(
        "station | now | Rc | Athr | Nthr | Tthr | Tobs | Tlead | "
        "training score | test targets | test score | p"
    )
    return Summary(_finding(report), _track_record(report["test"]), [table(title, heading, rows)])
