"""Generic parameters, which stand in for a region's own until its catalogue overrides them."""

import math

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.geography import Box
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.etas.plane import area_km2

HALVING_KM = 50.0
GENERIC_B = 0.02
_DAILY_M5_PER_KM2 = 1e-8  # background events in a moderately active region
# The prior's standard deviations, in the order of `_coordinates`.
_WIDTHS = np.array([2.0, 0.5, 0.3, 1.2, 0.1, 1.0, 2.0, 0.3, 0.3, 0.5, 0.7])


def generic_parameters(box: Box, mc: float) -> Parameters:
    """Typical parameters for a catalogue of `box` that is complete from `mc`."""
    return Parameters(
        mu=_DAILY_M5_PER_KM2 * area_km2(box) * 10 ** (5 - mc),
        A=0.28,
        alpha=0.8,
        c=0.004,
        p=1.05,
        tau=1500.0,
        D=10 ** (0.8 * (mc - 3)),
        q=1.75,
        gamma=0.5,
        B=GENERIC_B,
        R=10 ** (mc - 4.5),
        halving_km=HALVING_KM,
    )


def _coordinates(p: Parameters) -> Floats:
    log = math.log
    return np.array(
        [
            log(p.mu),
            log(p.A),
            p.alpha,
            log(p.c),
            p.p,
            log(p.tau),
            log(p.D),
            log(p.q - 1),
            p.gamma,
            log(p.B),
            log(p.R),
        ]
    )


def log_prior(parameters: Parameters, generic: Parameters) -> float:
    """The log of the prior's density, but for a constant. It is Gaussian around `generic`."""
    return -float((((_coordinates(parameters) - _coordinates(generic)) / _WIDTHS) ** 2).sum()) / 2
