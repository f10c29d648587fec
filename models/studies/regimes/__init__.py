"""Regimes of annual maximum magnitude (Rizal et al. 2024)."""
