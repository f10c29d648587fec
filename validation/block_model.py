"""The block model's laws on the 1000 x 400 lattice: Gutenberg-Richter sizes and Omori decay."""

import numpy as np

from telluria.models.studies.block_model import Fault, Ruptures, ruptures


def b_values(made: Ruptures, slips: list[int]) -> np.ndarray:
    """The slope of log10 N against (2/3) log10 moment, between successive sizes."""
    counts = [(made.slips >= size).sum() for size in slips]
    return -1.5 * np.diff(np.log10(counts)) / np.diff(np.log10(slips))


def omori_p(made: Ruptures, least_mainshock_slips: int) -> np.ndarray:
    """The exponent in each decade from 0.01 to 100 days, over the sequences that a large shock starts."""
    starts = made.load[(made.afterslip == 0) & (made.slips >= least_mainshock_slips)]
    edges = 10.0 ** np.arange(-2.5, 2.6)
    counts, _ = np.histogram(made.delay_days[np.isin(made.load, starts)], edges)
    return -np.diff(np.log10(counts / np.diff(edges)))


if __name__ == "__main__":
    made = ruptures(Fault(1000, 400), 1_000_000, np.random.default_rng(0))
    print(f"{len(made.slips):,} events; the largest has {made.slips.max():,} slips")
    print("b between 10, 100, 1,000 and 10,000 slips:", b_values(made, [10, 100, 1000, 10_000]).round(2))
    print("Omori p in the decades from 0.01 to 100 days:", omori_p(made, 1000).round(2))
    print(f"aftershocks: {(made.afterslip > 0).mean():.0%} of the events")
