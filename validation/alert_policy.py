"""The probability alert on the real Taiwan catalogue: its defaults from 2000-2015, then 2016-2024 as found.

The rule of choice: of the candidates within LIMITS, the one that covers the most earthquakes of ML 5 or more;
among equals, the least area-time. The year 2000 only trains the first forecast.
"""

import itertools

import numpy as np

from telluria.alerts.backtest import PolicyTrial, describe_report
from telluria.alerts.probability import HORIZON_DAYS, MAGNITUDE, Outlook, ProbabilityPolicy
from telluria.alerts.scoring import Spell, caught
from telluria.models.forecast.walk_forward import walk_forward
from telluria.models.times import parse_time
from telluria.monitor.library.catalogs import load_catalog
from validation.state_series import SHARED, TAIWAN

START_US, SPLIT_US, END_US = map(parse_time, ("2001", "2016", "2025"))
LIMITS = {"alerts_per_year": 12, "messages_per_year": 24, "area_time_under_alert": 0.01}
CANDIDATES = [
    ProbabilityPolicy(*values)
    for values in itertools.product((0.02, 0.03, 0.05, 0.1), (2.0, 3.0, 5.0), (20.0, 40.0))
]


def taiwan_catalog(shared=SHARED):
    return load_catalog(shared / "catalogs" / "taiwan" / "GDMScatalog_2000-2025_ML3.csv.gz")


def forecasts(catalog, start_us, end_us):
    """As the monitor issues them: daily, and a minute after each ML 5."""
    return walk_forward(catalog, TAIWAN.forecast_grid, TAIWAN.mc, start_us, end_us, (HORIZON_DAYS,), 5.0)


def tried(issued, policies):
    trials = [PolicyTrial(policy) for policy in policies]
    for forecast in issued:
        outlook = Outlook.of(forecast)
        for trial in trials:
            trial.add(outlook)
    return trials


def choose(issued, catalog):
    scores = {t: t.report(catalog, SPLIT_US, MAGNITUDE)["policy"] for t in tried(issued, CANDIDATES)}
    print("probability  gain  radius  alerts/year  messages/year  area-time  ML>=5 hit")
    for trial, row in scores.items():
        print(
            f"{trial.policy.probability:>11}{trial.policy.gain:>6g}{trial.policy.radius_km:>8g}"
            f"{row['alerts_per_year']:>13.1f}"
            f"{row['messages_per_year']:>15.1f}{row['area_time_under_alert']:>11.2%}"
            f"{row['hits']:>7} of {row['earthquakes']}"
        )
    allowed = [
        trial for trial, row in scores.items() if all(row[key] <= most for key, most in LIMITS.items())
    ]
    return max(allowed, key=lambda trial: (scores[trial]["hits"], -scores[trial]["area_time_under_alert"]))


def calibration(trial, catalog):
    """The chance stated in each first message, against how often an ML 5 followed in its area and week."""
    first = [message for message in trial.messages if message.event == "raised"]
    spells = [Spell(m.alert, m.sent_us, m.finding.until_us, m.finding.area) for m in first]
    _, followed = caught(spells, catalog.at_least(MAGNITUDE))
    stated, usual = -np.expm1([(-m.finding.chance.rate, -m.finding.chance.usual) for m in first]).mean(0)
    return f"Alerts stated {stated:.0%} (usually {usual:.0%}); {len(followed)} of {len(first)} had an ML 5."


def show(title, trial, catalog, end_us):
    for magnitude in (6.0, MAGNITUDE):
        print(f"\n{title}", *describe_report(trial.report(catalog, end_us, magnitude)), sep="\n")
    print(calibration(trial, catalog))


if __name__ == "__main__":
    catalog = taiwan_catalog()
    chosen = choose(forecasts(catalog, START_US, SPLIT_US), catalog)
    print(f"Chosen: {chosen.policy}\nThese are the defaults: {chosen.policy == ProbabilityPolicy()}")
    show("2001-2015", chosen, catalog, SPLIT_US)
    (later,) = tried(forecasts(catalog, SPLIT_US, END_US), [ProbabilityPolicy()])
    show("2016-2024, with the defaults", later, catalog, END_US)
