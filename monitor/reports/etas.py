"""An ETAS fit as readable text."""

import math
from typing import Any

_UNITS = {"mu": "background events a day", "c": "days", "tau": "days", "D": "km²"}


def etas_text(report: dict[str, Any]) -> str:
    train = report["train"]
    lines = [
        f"ETAS on {train['events']:,} events of magnitude {report['mc']:g} or more, "
        f"{train['start']} to {train['end']}"
    ]
    for name, value in report["parameters"].items():
        error = report["standard_errors"][name]
        spread = "(at its limit)" if math.isnan(error) else f"± {error:.2g}"
        if math.isfinite(value):
            lines.append(f"  {name:<6}{value:<11.5g}{spread:<15}{_UNITS.get(name, '')}".rstrip())
    lines += [
        f"Branching ratio {report['branching_ratio']:.3f}; "
        f"b-value {report['b_value']:.3f} ± {report['b_value_error']:.3f}",
        f"Training log-likelihood per event {train['log_likelihood_per_event']:.4f} (days, km²)",
    ]
    if test := report["test"]:
        lines.append(
            f"Test log-likelihood per event {test['log_likelihood_per_event']:.4f} on {test['events']:,} "
            f"events ({test['expected']:,.0f} expected); "
            f"uniform Poisson {test['poisson_log_likelihood_per_event']:.4f}"
        )
    return "\n".join(lines)
