"""An ETAS fit as readable text."""

import math
from collections.abc import Mapping
from typing import Any

from telluria.models.seismicity.etas.kernels import SYMBOLS

GROWING = "The sequence is growing: each earthquake triggers more than one other, on average."
_UNITS = {"mu": "background events a day", "c": "days", "tau": "days", "D": "km²", "R": "km²"}


def parameter_lines(parameters: Mapping[str, Any], errors: Mapping[str, float]) -> list[str]:
    """A line for each parameter that has a finite value, with its standard error if `errors` has one."""
    lines = []
    for name in (*SYMBOLS, "B", "R"):
        value, error = parameters.get(name, math.inf), errors.get(name)
        spread = "" if error is None else "(at its limit)" if math.isnan(error) else f"± {error:.2g}"
        if math.isfinite(value):
            lines.append(f"  {name:<6}{value:<11.5g}{spread:<15}{_UNITS.get(name, '')}".rstrip())
    return lines


def etas_text(report: dict[str, Any]) -> str:
    """The report of `telluria etas`."""
    train = report["train"]
    lines = [
        f"ETAS on {train['events']:,} events of magnitude {report['mc']:g} or more, "
        f"{train['start']} to {train['end']}",
        *parameter_lines(report["parameters"], report["standard_errors"]),
        f"Branching ratio {report['branching_ratio']:.3f}; "
        f"b-value {report['b_value']:.3f} ± {report['b_value_error']:.3f}",
        *[GROWING] * report["growing"],
        f"Training log-likelihood per event {train['log_likelihood_per_event']:.4f} (days, km²)",
    ]
    if test := report["test"]:
        lines.append(
            f"Test log-likelihood per event {test['log_likelihood_per_event']:.4f} on {test['events']:,} "
            f"events ({test['expected']:,.0f} expected); "
            f"uniform Poisson {test['poisson_log_likelihood_per_event']:.4f}"
        )
    return "\n".join(lines)
