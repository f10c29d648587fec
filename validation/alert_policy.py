"""The default probability alerts on real catalogues, through `evaluate`, beside the trivial rule.

    python -m validation.alert_policy [taiwan-early] [taiwan] [italy] [indonesia]

The defaults were chosen on "taiwan-early" alone. Each case takes a few minutes.
"""

import sys
from collections import Counter
from statistics import mean

from telluria.alerts.backtest import describe_report
from telluria.alerts.probability import MAGNITUDE
from telluria.alerts.scoring import Spell, caught
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.library.evaluation import evaluate
from validation.state_series import SHARED

CATALOGS = SHARED / "catalogs"
GDMS = [CATALOGS / "taiwan/GDMScatalog_2000-2025_ML3.csv.gz"]
CASES = {
    "taiwan-early": (GDMS, {"region": "taiwan", "test": "2001/2016"}),
    "taiwan": (GDMS, {"region": "taiwan", "test": "2016/2025"}),
    "italy": ([CATALOGS / "italy/horus.csv.gz"], {"box": (36, 47.5, 6, 19), "mc": 3.0, "test": "2016/2019"}),
    "indonesia": (sorted(CATALOGS.glob("sumatra/*")), {"box": (-11, 6, 95, 141), "test": "2016/2019"}),
}


def calibration(messages, catalog):
    """The chance stated in each first message, against how often the earthquake came there in a week."""
    first = [m for m in messages if m.event == "raised" and m.finding.chance]
    weeks = [
        Spell(m.alert, m.sent_us, m.sent_us + m.finding.chance.horizon_us, m.finding.area) for m in first
    ]
    _, followed = caught(weeks, catalog.at_least(MAGNITUDE))
    stated = mean(m.finding.chance.probability for m in first)
    return f"First messages stated {stated:.0%} on average; {len(followed)} of {len(first)} were followed."


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        paths, options = CASES[name]
        result = evaluate(paths, **options)
        print(f"\n{name}, {options['test']}", *describe_report(result["alerts"]), sep="\n")
        print(*describe_report(result["alerts_for_larger"])[:-1], sep="\n")
        print(calibration(result.messages, load_catalog(paths)))
        print("Messages:", dict(Counter(message.event for message in result.messages)), flush=True)
