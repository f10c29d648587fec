"""The space-time epidemic-type aftershock sequence (ETAS) model. Times are in days, distances in km."""
